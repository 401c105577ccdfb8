"""What the checker knows of English and Chinese words."""


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _groups(text: str) -> list[list[str]]:
    return [group.split() for group in text.replace("\n", ";").split(";") if group.strip()]


MONTHS = "january february march april may june july august september october november december"
CARDINALS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
sixteen seventeen eighteen nineteen"""
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""

# Words that carry no fact of their own, beside those that search ignores.
SMALL = _set(
    """additionally furthermore moreover however therefore thus hence although though whereas yet still
    nevertheless meanwhile overall indeed notably specifically generally typically currently actually simply
    just very really well too either whether per via upon onto within throughout across among amongst along
    during since until till because due according including include includes included like namely etc e g ie
    eg ll re ve d m own itself themselves himself herself yourself every other others another same there here
    whoever whatever whenever wherever anyone anybody anything everyone everybody everything someone something
    thereof therein herein up out off over under around approximately roughly nearly almost least most more
    less get gets got getting make makes made making take takes took taken become becomes became known called
    named total way instead rather once ever even already having doing
    的 地 得 了 着 过 在 是 为 和 与 及 或 并 且 而 也 都 就 则 于 以 由 被 把 将 对 从 向 其 该
    此 这 那 之 所 等 个 中 内 里 时 有 会 要 还 又 均 即 每 各
    他 她 它 们 我 你 若 但 约 以及 如果 因为 所以 因此 此外 根据 按照 进行 一旦 任何 需 可 能 应 最"""
)
NEGATIONS = _set(
    """not no never none nobody nothing nowhere neither nor cannot without non nicht kein keine keinen nie pas
    jamais nunca não 不 未 没 无 非 勿 没有"""
)
BANS = _set("prohibit prohibits prohibited forbid forbids forbidden bans banned barred disallowed 禁止 严禁")
# Words that may deny what they are said of.
DENIALS = BANS | _set(
    """ban prohibition refuse refuses refused deny denies denied fail fails failed unable lack lacks lacked
    lacking exempt excluded excludes prevent prevents prevented avoid refrain impossible free
    optional closed 拒绝 免"""
)
# With these, a rule can be stated as well in the negative: "only with approval", "not unless approved".
EXCEPTIONS = _set("only unless except until solely must need needs needed requires 只 仅 除非 才")
# In these, the sign for "not" denies nothing.
NOT_NEGATIONS = _set(
    "不仅 不但 不同 不过 不久 不断 不少 不论 不管 无论 无线 未来 非常 非洲 南非 无数 无锡 不列颠"
)
CLAUSE_OPENERS = _set(
    """but because although though whereas while which who whom whose unless if when whenever where so
    since after before until provided except despite 但 因为 所以 如果 除非"""
)
MODALS = {
    "must": _set("must shall required requires mandatory obliged obligated compulsory 必须 须 应当 务必"),
    "should": _set("should recommended encouraged advised 建议"),
    "may": _set("may can might optional allowed permitted 可以 允许"),
}

# Words that allow no exception.
ABSOLUTES = _set(
    "all every always never any anyone anything only regardless whoever automatically 所有 一律 任何 总是"
)

# The words that name each arithmetic operation. The others, such as a rate times a period, need none.
_COMPARING = """rise fall decrease up down more less fewer higher lower larger smaller longer shorter than
gain growth shrink shrank jump climb improve exceed change difference remain rest leave after net"""
_ADDING = "total together combined altogether all both add sum plus overall between over"
OPERATIONS = dict.fromkeys(("difference", "change", "raised", "lowered"), _COMPARING) | {
    "sum": _ADDING,
    "product": f"{_ADDING} times",
    "share": "of share proportion fraction margin rate",
    "quotient": "each per average every times after",
    "mean": "average mean",
}

# Ways to say one thing. Each word stands for the first of its group.
SYNONYMS = _groups(
    """employee staff worker personnel; person people individual; buy purchase bought acquire
    begin start commence began begun; end finish conclude terminate; keep retain kept store maintain preserve
    give provide gave given grant offer; tell notify inform told report alert; receive obtain entitled
    approve authorise authorize approval; permission consent; year annual annually yearly
    month monthly; week weekly; day daily; hour hourly; night nightly; use utilise utilize; help assist
    show demonstrate shown indicate; say state said; rule regulation; agreement contract; fee charge
    reimburse refund repay; delete erase remove; large big; main primary principal chief; need require
    rise increase rose risen grow grew grown raise; decrease decline reduce drop; error mistake
    submit file; stop halt cease; choose select chose chosen; check inspect examine; home house
    buyer purchaser; vendor seller; customer client; doctor physician; company firm; film movie
    limit cap maximum; child children; man men; woman women; die death died dead; pay paid payable payment
    build built construct; lead led; hold held; send sent; write wrote written; win won; lose lost loss
    sell sold; find found; fly flew flown; run ran; go went gone goes; come came; leave left depart departure
    bring brought; meet met; spend spent; teach taught; think thought; see saw seen; fall fell fallen
    drive drove driven; speak spoke spoken; sing sang sung; draw drew drawn; break broke broken; bear bore
    stand stood; freeze froze frozen; throw threw thrown; catch caught; fight fought; steal stole stolen
    hear heard; lend lent; seek sought; shoot shot; strike struck; wear wore worn; hide hid hidden
    提交 递交 上交 呈交; 保存 存放 储存 保管 保留; 报告 上报 汇报 告知 通知 通报
    批准 同意 许可 核准; 开始 起始; 结束 截止 终止; 员工 职工 雇员; 位于 坐落 地处
    建立 成立 创建 创立 创办; 购买 采购; 使用 采用 利用; 答复 回复
    去世 逝世; 获得 得到 取得; 立即 马上 立刻; 目前 现在 当前
    全部 所有 一律; 支付 缴纳; 之前 以前; 之后 以后"""
)
# What stands before a figure to make it a floor, a ceiling or an estimate.
AT_LEAST = (
    r"at least|(?:no|not) (?:less|fewer|earlier) than|minimum(?: of)?"
    r"|(?:more|greater|longer|larger|higher) than|over|above|exceed(?:s|ed|ing)?|in excess of"
    r"|至少有?|最少|不[得能应可]?[少低]于|最低[为是]?|超过|高于|大于|多于"
)
AT_MOST = (
    r"at most|(?:no|not) (?:more|later|longer) than|maximum(?: of)?|(?:less|fewer|shorter|smaller|lower) than"
    r"|not exceed|(?<=\d )to|up to|within|under|below|limited to|capped at"
    r"|最多可?|至多|不[得能应可]?(?:超过|高于)|最高[为是]?|低于|少于|小于|不足|不到"
)
ABOUT = r"about|around|approximately|roughly|nearly|almost|some|close to|~|大约|约为?|近"
