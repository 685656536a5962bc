""" "Remember that…", "forget…" and "what do you remember?"."""

from agent.chat import mood
from agent.chat.knowledge import Knowledge
from agent.chat.readers.names import definition, known_names
from agent.chat.request import Request, Unclear
from agent.chat.steps import Forget, Remember, Step, Tell
from agent.core.errors import HearthError
from agent.core.memory import Memory
from agent.language.sentence import Sentence
from agent.language.terms import coverage, terms
from agent.language.times.phrases import find_phrases

_REMEMBER = (
    r"^(?:remember|memori[sz]e|(?:keep|bear) in mind|(?:make a |take a |take )?note(?: down)?(?! to self)"
    r"|don'?t forget|for (?:future reference|the record)|fyi|just so you know|you should know)"
    r"\b(?! (?:to|when|how|what|where|me)\b)(?: this| that)?"
    r"|^你?要?(?:记住|记一?下来?|记着|记好|记录一下|备注一?下?(?=[:,])|记得(?=[:,]))(?:一下|这[个点件]事?|了|啊|哦)?"
)
_REMEMBER_AFTER = (
    r"[,.;] ?(?:please )?(?:remember (?:that|this|it)|keep (?:that|this) in mind"
    r"|你?请?(?:帮我)?记(?:住了?|一下|着|下来))$"
)
_INSTRUCTION = (
    r"^(?:from now on|going forward|in (?:the )?future)\b|\b(?:from now on|going forward)$"
    r"|^(?:always|never) (?:answer|reply|respond|use|show|give|write|speak|call|mention|keep)\b"
    r"|^call me [a-z]+$|^i (?:prefer|'d prefer|would prefer)\b"
    r"|^(?:以后|今后|往后|从现在(?:开始|起)|从今以后)(?!再说|我?[会想可])"
)
_FORGET = (
    r"^(?:you can )?(?:forget(?: about)?|stop remembering"
    r"|(?:delete|remove|erase) (?:the|that|my) (?:memory|note|fact))\b"
    r"|^你?(?:忘[掉记]|忘了(?=.*[吧我的])|别再?记着?|不用再?记[着住]?|(?:删[除掉]|清除)(?=.*记忆))|(?<=.)忘[掉了]$"
    r"|(?<=.)你?(?:忘[掉了]吧?,)?(?:不用|别)再?记[着住]?了$"
    r"|(?<=记忆)给?删[除掉了]$"
)
_FORGET_FILLER = (
    r"\b(?:what i (?:told you|said)|i (?:told you|said)|everything|all|you know|you remember|that|about|where|what"
    r"|how|the fact)\b|[我]?(?:之前|刚才)?(?:跟你|告诉你|说)过?的话?|关于|的?(?:[那这]条)?记忆|这件事|的事情?|所有"
    r"|全部|一切|^把"
)
_RECALL = (
    r"^what (?:else )?(?:do|did|have) you (?:remember(?:ed)?|know(?= about (?:me|my|our)))\b"
    r"|^what (?:did|have) i (?:tell|told|say|said|ask(?:ed)?|want(?:ed)?)(?: you)?(?: to remember| about)\b"
    r"|^do you remember\b|^(?:list|show)(?: me)? (?:my |your |all )*(?:memories|notes|preferences)\b"
    r"|^what are my (?:preferences|memories)"
    r"|你(?:还|都)?记[得住着了]+|我(?:让|叫)你记[住了过]*|我(?:跟你说|告诉)过你?|(?:列出|显示|看看).*记忆"
)
_RECALL_FILLER = (
    r"\b(?:about|me|where|what|when|which|how|anything|so far)\b|关于|[了过]|[什么哪些吗]|的?事情?|东西|在哪[里儿]?"
)
_WHAT_IS = (
    r"^(?:where|what|when|who)(?:'s| is| are| do i keep)\b"
    r"|(?:[存放]?在哪[里儿个]?(?:目录)?|是(?:什么(?:时候)?|啥|多少|几号|谁|哪[个天](?:目录|路径)?))(?:来着|呢)?$"
)
_MOST_SHOWN = 10


def is_told_to_remember(sentence: Sentence) -> bool:
    """What follows "remember" or "forget" may hold question words without being a question."""
    return bool(sentence.find(f"{_REMEMBER}|{_FORGET}")) and not sentence.find(r"(?:\?|[吗么呢]|什么|哪些)$")


def is_told_to_forget(sentence: Sentence) -> bool:
    return bool(sentence.find(_FORGET))


def read(request: Request, knowledge: Knowledge) -> Step | None:
    sentence = request.sentence.trim()
    if cue := sentence.find(_REMEMBER) or sentence.find(_REMEMBER_AFTER):
        fact = sentence.without(*cue.span()).trim()
        is_errand = fact.find("remind me|提醒我|叫我起") and any(
            phrase.when.names_time for phrase in find_phrases(fact)
        )
        if is_errand or (request.sentence.find(r"\?$") and not fact.find("[ⓅⓇⓊ]")):
            return None
        if not fact and not (fact := request.answer("fact") or fact):
            raise Unclear("fact", request.say("ask.remember_what"))
        return Remember(text=fact.text, name=definition(fact))
    if (cue := sentence.find(_FORGET)) and not sentence.find(r"\b(?:reminder|alarm|timer|task)s?$|^我"):
        return _forget(sentence.without(*cue.span()).trim(), request, knowledge)
    return None


def read_statement(request: Request, knowledge: Knowledge) -> Step | None:
    """A standing instruction, or a name for a place, said without "remember"."""
    sentence = request.sentence.trim()
    if (name := definition(sentence)) and sentence.find(r"^(?:my|our|by|when i say)\b|\bmeans\b|^我们?的|就是|指"):
        return Remember(text=sentence.text, name=name)
    return Remember(text=sentence.text) if sentence.find(_INSTRUCTION) and len(terms(sentence.text)) > 0 else None


def read_question(request: Request, knowledge: Knowledge) -> Step | None:
    sentence = request.sentence.trim()
    if not (cue := sentence.find(_RECALL)):
        return None
    topic = sentence.without(*cue.span()).drop(_RECALL_FILLER).text
    memories = _stated(request, knowledge)
    if terms(topic):
        memories = _about(topic, memories)
        if not memories:
            return None  # the assistant searches by meaning, and in summaries too
    if not memories:
        return Tell(text=request.say("answer.no_memories"))
    lines = [f"- {memory.text}" for memory in memories[:_MOST_SHOWN]]
    more = [request.say("answer.more", count=len(memories) - _MOST_SHOWN)] if len(memories) > _MOST_SHOWN else []
    return Tell(text="\n".join([request.say("answer.memories"), *lines, *more]))


def read_fact(request: Request, knowledge: Knowledge) -> Step | None:
    """ "Where is the router?", when somebody has said "the router is…" in so many words."""
    sentence = request.sentence.trim()
    if not (cue := sentence.find(_WHAT_IS)):
        return None
    wanted = terms(sentence.without(*cue.span()).drop(r"\b(?:stored|kept|located|folder|again)\b").text)
    names = known_names(request, knowledge).items()
    found = [
        request.say("receipt.resolved", phrase=name, value=value) for name, value in names if terms(name) == wanted
    ]
    for memory in reversed(_stated(request, knowledge)):
        fact = Sentence.of(memory.text[:300])
        if (
            verb := fact.find(
                r"\b(?:is|are|lives?|(?:ha(?:s|ve) )?moved)\b|(?:现在)?(?:[放存]?在|是|[改换][成为到]|[搬挪]到)"
            )
        ) and terms(fact.slice(0, verb.start()).text) == wanted:
            found.append(request.say("answer.told", text=memory.text))
    return Tell(text=found[-1]) if found and wanted else None


def _forget(words: Sentence, request: Request, knowledge: Knowledge) -> Step:
    memories = _stated(request, knowledge)
    topic = words.drop(_FORGET_FILLER).text
    is_all = bool(words.find(r"\b(?:everything|all)\b|所有|全部|一切"))
    if terms(topic):
        memories = _about(topic, memories)
    elif not is_all:
        if request.just_remembered and any(memory.id == request.just_remembered for memory in memories):
            return Forget(memory_ids=[request.just_remembered])
        if mood.is_no(request.sentence):
            return Tell(text=request.say("receipt.offer_declined"), intent="chat")
        memories = memories[:1]  # "forget what I just said"
    if not memories:
        raise HearthError(request.say("ask.no_such_memory"))
    if len(memories) > 1 and not is_all:
        memories = [request.choose("memory", request.say("ask.which_memory"), {m.text: m for m in memories})]
    is_sure = not is_all and (coverage(topic, memories[0].text) == 1 or bool(request.answer("memory")))
    return Forget(memory_ids=[memory.id for memory in memories], confirm=not is_sure)


def _stated(request: Request, knowledge: Knowledge) -> list[Memory]:
    return knowledge.hindsight.owner_facts(request.caller.user, limit=2000)


def _about(topic: str, memories: list[Memory]) -> list[Memory]:
    """By words alone, so that the embedder is neither woken nor waited for."""
    fits = {memory.id: coverage(topic, memory.text) for memory in memories}
    best = max(fits.values(), default=0)
    fitting = [memory for memory in memories if fits[memory.id] == best >= 0.5]
    return [memory for memory in fitting if terms(memory.text) == terms(topic)] or fitting
