"""What a sentence asks for. A step is plain data, so it can be shown as a plan or kept as a draft until a "yes"."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from agent.core.task import TaskSpec

Intent = Literal["create", "run", "change", "remember", "query", "ask", "chat"]


class Save(BaseModel):
    kind: Literal["save"] = "save"
    spec: TaskSpec
    at_once: bool = False
    confirm: bool = False
    remarks: list[str] = []
    doubts: list[str] = []
    """Why it needs a "yes". Unlike remarks, they are left out of the receipt."""
    offer: "Offer | None" = None
    also: "list[Save]" = []
    """Saved with it, and undone with it."""
    names: dict[str, str] = {}
    """What the user's answers taught, such as which folder "my photos" is."""

    def doubting(self, doubt: str) -> "Save":
        return self.model_copy(update={"confirm": True, "doubts": [*self.doubts, doubt]})


class Edit(BaseModel):
    kind: Literal["edit"] = "edit"
    patches: dict[str, dict[str, Any]]
    """A JSON merge patch for each task id."""
    confirm: bool = False
    remarks: list[str] = []
    doubts: list[str] = []
    then_run: bool = False


class Start(BaseModel):
    kind: Literal["start"] = "start"
    task_ids: list[str]
    confirm: bool = False


class Undo(BaseModel):
    kind: Literal["undo"] = "undo"
    memory_id: int | None = None
    """Set when the last thing done was to remember this."""


class Remember(BaseModel):
    kind: Literal["remember"] = "remember"
    text: str
    name: tuple[str, str] | None = None


class Forget(BaseModel):
    kind: Literal["forget"] = "forget"
    memory_ids: list[int]
    confirm: bool = False


class ShowLogs(BaseModel):
    kind: Literal["show_logs"] = "show_logs"
    target: str


class Tell(BaseModel):
    kind: Literal["tell"] = "tell"
    text: str
    intent: Literal["query", "ask", "chat"] = "query"
    about: list[str] = []
    """The tasks that "it" will mean in the next turn."""


class Ask(BaseModel):
    kind: Literal["ask"] = "ask"
    slot: str
    text: str
    takes_yes: bool = False


class Converse(BaseModel):
    kind: Literal["converse"] = "converse"


Deed = Save | Edit | Start | Undo | Remember | Forget
Step = Deed | ShowLogs | Tell | Ask | Converse
StoredStep = Annotated[Step, Field(discriminator="kind")]


class Offer(BaseModel):
    question: str
    step: Annotated[Save | Edit, Field(discriminator="kind")]


def needs_yes(step: Step) -> bool:
    if isinstance(step, Save):
        return step.confirm or runs_shell(step.spec) or any(map(needs_yes, step.also))
    return isinstance(step, Edit | Start | Forget) and step.confirm


def runs_shell(spec: TaskSpec) -> bool:
    action = spec.action
    return action.type == "command" or (action.type == "prompt" and bool(action.input and action.input.command))


def intent_of(step: Step) -> Intent:
    if isinstance(step, Tell):
        return step.intent
    if isinstance(step, Save):
        return "run" if step.at_once else "create"
    intents: dict[str, Intent] = {
        "start": "run",
        "remember": "remember",
        "show_logs": "query",
        "ask": "ask",
        "converse": "chat",
    }
    return intents.get(step.kind, "change")
