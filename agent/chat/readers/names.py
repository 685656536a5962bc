"""What the owner calls things: "my photos" is /srv/photos, 阿里云盘 is aliyun:."""

from dataclasses import dataclass, field

from agent.chat.knowledge import Knowledge
from agent.chat.request import Request, Unclear
from agent.chat.steps import Save
from agent.language.sentence import Sentence
from agent.language.terms import terms
from agent.language.values import kind_of

_DEFINITION = (
    r"^(?:by |when i say )?(?P<phrase>[^ⓅⓇⓊ,]{1,40}?),? ?"
    r"(?:(?:\b(?:is|are|lives?|means?|i mean|refers to|(?:ha(?:s|ve) )?moved to)\b|=|:)(?: now)?"
    r"(?: (?:stored|kept|located|mounted|saved))?"
    r"(?: (?:in|at|under|on))?"
    r"(?: the)?(?: rclone)?(?: folder| remote| directory)? ?"
    r"|(?:现在|已经)?都?(?:就是|指的是|是指|是|对应|[存放保]*在|位于|[搬挪移]到了?)(?:rclone的?)?)(?P<value>[ⓅⓇⓊ])"
    r"(?:目录|文件夹)?[里下中]?面?了?(?: now)?$"
)
_TRIMMINGS = (
    r"\b(?:all|folder|directory|dir|drive|disk|path|location|url|address|site)\b|目录|文件夹|路径|地址|所有|全部"
    r"|[里上中]面?$"
)
_NOT_AN_ANSWER = r"\b(?:not|no|never|but|except|only|if|unless)\b|n't|^(?:is|are|was|does|can|what)\b|[别不没吗]|除了"
_A_NAME = r"^(?:(?:the|my|our) \w+(?: \w+)?|nas|[^不没什哪 -~]{2,6})$"
_NOT_A_NAME = r"^(?:it|this|that|them|there|here|everything|something|stuff|files?|data|它|这个?|那个?|东西|文件|数据)$"


def definition(sentence: Sentence) -> tuple[str, str] | None:
    """The phrase and the value in "my photos are in /srv/photos"."""
    sentence = sentence.trim()
    match = sentence.find(_DEFINITION)
    if not match or sentence.slice(*match.span("phrase")).find(
        rf"{_NOT_A_NAME}|\b(?:what|where|not|if)\b|[不没把哪]|备份到?$"
    ):
        return None
    return sentence.slice(*match.span("phrase")).text.strip("\"“”'「」"), sentence.value_at(match.start("value")).text


def known_names(request: Request, knowledge: Knowledge) -> dict[str, str]:
    """From config and from what people stated; never from a summary or a tool's output."""
    user = request.caller.user
    stated = [
        fact.text
        for fact in reversed(knowledge.hindsight.owner_facts(user))
        if fact.kind == "fact" and not fact.evidence
    ]
    facts = dict(filter(None, (definition(Sentence.of(text)) for text in stated if len(text) < 300)))
    return facts | knowledge.hindsight.names(user)


@dataclass
class Gaps:
    """Fills the values that a sentence left out, from names or by asking, and keeps what the receipt must say."""

    request: Request
    knowledge: Knowledge
    remarks: list[str] = field(default_factory=list)
    learned: dict[str, str] = field(default_factory=dict)

    def look_up(self, phrase: Sentence | None, kinds: tuple[str, ...]) -> str | None:
        if not phrase or not (key := _key(phrase)):
            return None
        for name, value in reversed(known_names(self.request, self.knowledge).items()):
            if _key(Sentence.of(name)) == key and kind_of(value) in kinds:
                self.remarks.append(self.request.say("receipt.resolved", phrase=phrase.text, value=value))
                return value
        return None

    def fill(self, slot: str, phrase: Sentence | None, kinds: tuple[str, ...]) -> str:
        """Asks with `ask.SLOT_named` if the sentence had a name for the thing, and otherwise with `ask.SLOT`."""
        phrase = phrase if phrase and _key(phrase) and not phrase.find(_NOT_A_NAME) else None
        if value := self.look_up(phrase, kinds):
            return value
        for answer in self.request.answers_to(slot):
            answer = answer.trim(leading=r"(?:to|use|in|it's|it is)\b|备份到|到|用|是")
            if value := _value_in(answer, kinds):
                self.learned |= {phrase.text: value} if phrase else {}
                return value
            if value := self.look_up(answer, kinds):
                return value
            if not phrase and answer.find(_A_NAME):
                phrase = answer  # "the NAS", which must be asked about in its turn
        key = f"ask.{slot}_named" if phrase else f"ask.{slot}"
        raise Unclear(slot, self.request.say(key, phrase=phrase.text if phrase else ""))

    def noted_in(self, save: Save) -> Save:
        return save.model_copy(update={"remarks": [*self.remarks, *save.remarks], "names": self.learned})


def _value_in(answer: Sentence, kinds: tuple[str, ...]) -> str | None:
    if answer.find(_NOT_AN_ANSWER):
        return None
    if answer.find("^Ⓟ [^ⓅⓇ]+$") and not answer.find(r"\b(?:please|thanks|is|it|and|for)\b"):
        return answer.text  # a path with spaces, and nothing else
    if answer.find(r"^[a-z][\w-]*:$") and "remote" in kinds:
        return answer.text
    given = [value.text for value in answer.values("ⓅⓇⓊ") if value.kind in kinds]
    return given[0] if len(given) == 1 else None


def _key(phrase: Sentence) -> list[str]:
    return terms(phrase.drop(_TRIMMINGS).text) or terms(phrase.text)
