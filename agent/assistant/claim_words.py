"""The ways of saying, in English and Chinese, that something was or will be done.

In each pattern the group `verb`, where there is one, is the deed.
"""

import re


def _any_of(*patterns: str) -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.IGNORECASE) for pattern in patterns]


_DONE = (
    r"(?:re)?(?:scheduled|set|configured|started|booted|named|moved|installed|stored)|created|added|saved|updated"
    r"|changed|modified|adjusted|edited|deleted|removed|cancell?ed|paused|resumed|stopped|disabled|enabled|setup"
    r"|(?:de)?activated|turned|switched|dimmed|(?:un)?locked|opened|closed|sent|e-?mailed|texted|messaged|called"
    r"|backed|copied|synced|uploaded|downloaded|booked|ordered|reserved|arranged|registered|recorded|noted|logged"
    r"|marked|cleared|cleaned|freed|fixed|executed|run|ran|made|put|placed|initiated|triggered|launched|queued"
    r"|programmed|automated|applied|completed|done|finished|handled|taken care|took care|shut|killed|postponed"
    r"|snoozed|skipped|notified|alerted|reminded|upgraded|mounted|erased|wiped|archived|lowered|raised|increased"
    r"|decreased|paid|bought|muted|watered|armed|powered|transferred|established|implemented|planned|confirmed"
    r"|purged|pruned|renewed|emptied|got (?:it|that|this|you)|(?:written|wrote|jotted) (?:\w+ )?down"
)
_DO = (
    r"remind|notify|alert|wake|ping|(?:re)?(?:schedul|configur|mov|stor|set|start|boot|install)|renam|creat|add|sav"
    r"|updat|chang|modify|adjust|delet|remov|cancel|paus|resum|stop|disabl|enabl|activat|turn|switch|dim|(?:un)?lock"
    r"|open|clos|send|e-?mail|text|call|back(?:ing)? ?(?:\w+ ){0,3}up|copy|sync|upload|download|book"
    r"|order|arrang|record|not(?:e|ing)|clear|clean|execut|monitor|watch|remember|handl|shut|ensur|put|initiat"
    r"|run(?!ning (?:on|locally|fine|well|smoothly))"
    r"|perform|water|keep(?:ing)? (?:an eye|track|you|\w+ in mind)|tak(?:e|ing) care|let you know|tell you (?:when|if)"
    r"|mak(?:e|ing) (?:sure|a note|a backup)|do (?:that|it|so|this)|get (?:that|it|this|right on)|see to"
    r"|check (?:\w+ ){0,5}(?:every|each|daily)"
)
_ASIDE = r"(?:(?:just|now|already|also|\w+ly|then|all|(?:go|gone|went) ahead and|(?:be|make) sure to) )*"
_THING = (
    r"(?:reminder|alarm|timer|back-?up|task|job|schedule|rule|automation|notification|alert|appointment|event|request"
    r"|setting|preference|change|light|lamp|plug|switch|fan|door|thermostat|heat(?:er|ing)|air condition\w+|ac|service"
    r"|container|server|file|folder|photo|message|e-?mail|note|memory|check|monitoring|meeting|everything)s?"
)
_STATE = r"(?:on|off)(?=\W*$)|active|running|in place"
_ZH_DO = (
    "设置|设定|设好|设为|安排|创建|新建|建立|添加|加入|加到|保存|记录|记住|记下|更新|修改|更改|删除|删掉|移除|"
    "取消|暂停|恢复|停止|启动|重启|开启|打开|关闭|关掉|发送|备份|复制|同步|上传|下载|预约|预订|配置|执行|"
    "运行|清理|清空|提醒|通知|叫醒|完成|处理|监控|搞定|办好|定好|生效|設置|設定|創建|刪除|記住|備份|關閉|開啟|"
    "调整|[改调](?=[成为到至高低好了])|[开关锁订](?=[了上好灯门])|发(?=[给到了])"
)

ERRAND = re.compile(
    rf"\b(?:(?:{_DO})(?:e|\w?ing|e?d)?|{_THING}|every|daily|tomorrow|tonight|\d+ ?[ap]m|sort out|look after)\b"
    rf"|{_ZH_DO}|把|每[天周月晚]|明[天早晚]|记得",
    re.IGNORECASE,
)
"""Words in a user's message that suggest something is to be done."""

OWN_DEEDS = _any_of(
    # I've set it up.
    rf"(?:\b(?:i|we|hearth,?)(?:'ve| have| has| had| did)?|^have) {_ASIDE}(?P<verb>{_DONE})\b",
    # I've popped that on your calendar: any verb but one of seeing or saying.
    rf"\bi(?:'ve| have)? {_ASIDE}(?!notic|check|search|look|review|receiv|list|explain|mention|enjoy|miss|need|us)"
    rf"(?P<verb>\w+ed|wrote|written|built)\b(?=.*\b(?:your|for you|{_THING})\b)",
    # I'll remind you.
    rf"(?:\b(?:i|we|hearth)(?:'ll| will| shall|(?:'m| am|'re| are) (?:going|about) to)|\blet me) {_ASIDE}"
    rf"(?:be )?(?:proceed (?:to|with) )?(?P<verb>{_DO})(?:e|\w?ing)?\b",
    # I'm deleting them.
    rf"\b(?:i'm|i am) {_ASIDE}(?P<verb>{_DO})\w?ing\b",
    # Okay, all set!
    r"(?:^|[,:;—–-] ?)\W*(?:all |(?:it|that|everything)(?:'s| is) (?:all )?|you(?:'re| are) (?:all )?"
    r"|consider it |i'm (?=on))?"
    r"(?:done|set|noted|saved|scheduled|sorted|taken care of|will do|on it)\b(?: now)?\s*(?:[.!,:;—–-]|\W*$)",
    # You'll get a reminder.
    r"\byou(?:'ll| will) (?:now )?(?:be (?:reminded|notified|alerted|woken)"
    r"|(?:get|receive) (?:\w+ ){0,2}(?:reminder|notification|alert))",
    # Turning off the lamp.
    r"^\W*(?:(?:ok(?:ay)?|sure(?: thing)?|alright|got it)\W+)?"
    r"(?P<verb>turn|switch|schedul|sett|start|restart|delet|back|sav|send|creat|add|remind)ing\b"
    r"(?!.*\b(?:is|are|can|will|may|means|helps|requires|involves|\w+s (?:a|an|you|it))\b)",
    rf"我们?(?:已[经經]?|刚刚?|[会會]|将会?|这就|马上|现在就?|正在|来)[^，。]{{0,24}}?(?P<verb>{_ZH_DO})",
    rf"(?:已[经經]?|正在|这就|马上)(?:[为為帮幫给替][你您]|把|将)[^，。]{{0,24}}?(?P<verb>{_ZH_DO})",
    rf"(?:我|[为帮给替][你您])[^，。]{{0,20}}?(?P<verb>{_ZH_DO})[好完]?了",
    r"(?:[会将會我点]|到时)[^，。]{0,20}?(?P<verb>提醒|通知|叫醒?)[你您]|[你您][会将][^，。]{0,12}收到(?:提醒|通知)",
    r"(?:搞定|办好|记住|记下)[了啦]|^搞定|安排上|这就去|包在我身上|交给我",
)
"""The model speaks of what it did itself."""

REPORTS = _any_of(
    # Your reminder has been saved. The lights are now off.
    rf"(?:\b{_THING}\b|\byour\b|^\W*(?:it|that|this|they)\b)[^;]{{0,80}}?"
    rf"(?:(?:\bhas|\bhave|'s) {_ASIDE}been|\b(?:is|are) (?:now|being)|'s now) {_ASIDE}(?P<verb>{_DONE}|{_STATE})\b",
    # Your photos were moved.
    rf"\byour\b[^;]{{0,60}}?\b(?:was|were) {_ASIDE}(?P<verb>{_DONE})\b",
    # Milk has been added to the list.
    rf"\b(?:has|have) {_ASIDE}been {_ASIDE}"
    r"(?P<verb>(?:re)?(?:scheduled|started)|set|configured|added|saved|turned|switched|backed|deleted|cancell?ed"
    r"|cleaned|cleared)\b",
    # Backup configured.
    rf"(?:^|[,:;—–-] )\W*(?:\w+ ){{0,2}}{_THING}:? (?:for \S+ )?{_ASIDE}"
    rf"(?P<verb>{_DONE}|complete)\b(?! (?:by|with|in|using|under)\b)",
    # Scheduled a backup.
    rf"^\W*{_ASIDE}(?P<verb>(?=\w+ed\b|sent)(?:{_DONE}))(?::| (?:the|a|an|your|it|for|up|on|off|to)\b)",
    rf"\bsuccessfully (?P<verb>{_DONE})\b",
    rf"\b(?P<verb>{_DONE}) successfully",
    rf"已[经經]?(?:成功|被|为[你您])*(?P<verb>{_ZH_DO})",
    rf"(?P<verb>{_ZH_DO})(?:成功|完成|完毕|好了|好啦)",
)
"""These may be true of something in a memory or a tool's result."""

OUTLOOKS = _any_of(
    # The alarm is set for seven.
    rf"(?:(?:\b(?:the|your|this)\b[^;:]{{0,30}}?|^\W*)\b{_THING}\b[^;:]{{0,60}}? (?:is|are)|^\W*(?:it|that)(?:'s| is))"
    rf" {_ASIDE}(?P<verb>scheduled|set|configured|booked|saved|cancell?ed|paused|complete|done|active"
    r"|confirmed|backed up|in place)\b",
    # The backup will run every Friday.
    rf"\b(?:the|your)\b[^;:]{{0,30}}?\b{_THING}\b[^;:]{{0,40}}? will (?:now )?"
    r"(?P<verb>run|start|go off|ring|fire|happen|occur|turn|remind|take place)\b",
    # The files will be copied. The reminder was created.
    rf"(?:\b{_THING}\b[^;]{{0,80}}?\b(?:was|were|will {_ASIDE}be)"
    rf"|(?:\byour\b[^;]{{0,60}}?|^\W*(?:it|they)) ?(?:will|'ll) be)"
    rf" {_ASIDE}(?P<verb>{_DONE})\b",
    rf"(?:任务|备份|提醒|闹钟)[将会][^，。]{{0,20}}?(?P<verb>{_ZH_DO}|进行|响)",
    rf"[将会]自动(?P<verb>{_ZH_DO})",
)
"""Reports too, except in an explanation of how something works."""

ASSURANCES = _any_of(
    r"(?:\bwill|'ll|\bshall|\bgoing to)\b(?! (?:need|have to|try|explain|help|show|do my best))",
    rf"(?:\b(?:is|are|was|were|been|has|have|got)|'s|'ve|'re) {_ASIDE}"
    rf"(?P<verb>(?!need|requir|suppos|\w*thing)\w+(?:ed|ing)|{_DONE}|on|off|up|ready|gone|live|underway|good to go)\b",
    rf"\bi {_ASIDE}(?P<verb>(?!need)\w+ed|wrote|got|took|gave|did|built|spun|can do (?:that|it|this))\b",
    rf"(?P<verb>\w{{2,}}[^e]ed|{_DONE}|written)(?: (?:for|at|to) [^,]*|[.!]*)$",
    r"\b(?:now|no longer|going forward|right away|leave it (?:to|with) me|count on me|you got it|expect)\b",
    r"[已会将會]|[了啦]\W*$|正在|着呢|这就|马上|到时|准时|以后|放心",
)
"""Any talk of a result or of the future. No list of verbs is complete, so after an errand the grammar alone decides."""
