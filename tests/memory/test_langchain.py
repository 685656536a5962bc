import asyncio
import subprocess
import sys

import pytest
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.prompts import PromptTemplate
from langchain_core.runnables import RunnableLambda

from agent import HindsightMemory
from agent.core.errors import HearthError
from scripts.benchmarks.daemon import NO_MODELS
from tests.memory.rig import texts

pytestmark = pytest.mark.filterwarnings("error::DeprecationWarning", "error::PendingDeprecationWarning")
FACT = "The NAS is at 10.0.0.5"


@pytest.fixture
def memory(home):
    home.config.write_text(NO_MODELS)
    with HindsightMemory() as memory:
        memory.retain(FACT, tags=["net"])
        yield memory


def test_arguments_of_the_wrong_type_are_read_or_named(memory):
    assert memory.retain("The fan was changed", at="2026-03-02T10:00Z").at.month == 3
    with pytest.raises(HearthError, match=r"recall\(\): argument k: .*integer"):
        memory.recall("fan", k="many")


def test_importing_the_package_and_the_job_helper_loads_no_library():
    code = "import sys; from agent import job; print({'langchain_core', 'pydantic', 'apsw'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_it_is_hearths_own_store(memory, hindsight, home):
    hindsight.remember("The printer is in the study", "owner")
    assert texts(hindsight.recall("NAS", user="owner")) == [FACT]
    assert texts(memory.recall("printer")) == ["The printer is in the study"]
    assert HindsightMemory(home.root, user="ann").recall("NAS") == []
    assert HindsightMemory(home.root, tags="garden").recall("NAS") == []
    memory.forget(memory.recall("NAS")[0].memory.id)
    assert memory.recall("NAS") == []


def test_the_retriever_gives_only_what_is_relevant(memory):
    [document] = asyncio.run(memory.as_retriever().ainvoke("where is the NAS?"))
    assert (document.page_content, document.metadata["tags"]) == (FACT, ["net"])
    assert memory.as_retriever().invoke("tell me a joke") == []


def test_the_tools_retain_and_recall(memory):
    retain, recall = memory.as_tools()
    retain.invoke({"text": "The NAS is at 10.0.0.9"})
    assert recall.invoke({"query": "NAS"}) == "- The NAS is at 10.0.0.9"


@pytest.mark.parametrize("given", ["Where is the NAS?", [("user", "Where is the NAS?")]])
def test_a_wrapped_model_gets_memories_first(memory, given):
    system, human = memory.wrap(RunnableLambda(lambda messages: messages), retain=False).invoke(given)
    assert (system.type, FACT in system.content, human.content) == ("system", True, "Where is the NAS?")
    assert len(memory.recall("NAS")) == 1


def test_a_wrapped_template_gets_memories_as_a_variable(memory):
    chain = memory.wrap(PromptTemplate.from_template("{memories}|{q}"), input_key="q", retain=False)
    assert chain.invoke({"q": "NAS?"}).text == f"- {FACT}|NAS?"
    with pytest.raises(HearthError, match="input_key"):
        chain.invoke({"other": "x"})


def test_a_wrapped_agent_keeps_its_state_and_its_exchange_is_retained(memory):
    agent = RunnableLambda(lambda state: state | {"messages": [*state["messages"], AIMessage("Tulips.")]})
    state = memory.wrap(agent).invoke({"messages": [HumanMessage("What shall I plant?")], "turn": 1})
    assert (state["turn"], len(state["messages"])) == (1, 2)
    assert texts(memory.recall("tulips")) == ["User: What shall I plant?\nAssistant: Tulips."]


def test_a_wrapped_model_streams_and_its_answer_replaces_the_last_to_that_question(memory):
    memory.wrap(FakeListChatModel(responses=["Not tulips."])).invoke("What shall I plant?")
    chunks = list(memory.wrap(FakeListChatModel(responses=["Tulips."])).stream("What shall I plant?"))
    assert [chunk.content for chunk in chunks] == list("Tulips.")
    assert texts(memory.recall("tulips")) == ["User: What shall I plant?\nAssistant: Tulips."]
