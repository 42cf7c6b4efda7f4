"""What the comparison of claims knows about English. A word that is not here only ever equals itself."""

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _meanings(table: str) -> dict[tuple[str, ...], tuple[str, ...]]:
    """Rows of ``meaning = wording, wording``, as each wording's words and its meaning's."""
    rows = (row.split("=") for row in re.split("[;\n]", table) if row.strip())
    return {
        tuple(wording.split()): tuple(meaning.split())
        for meaning, wordings in rows
        for wording in wordings.split(",")
    }


ARTICLES = _words("a an the")
PRESENT_BE = _words("is are am")
PAST_BE = _words("was were")
AUXILIARIES = PRESENT_BE | PAST_BE | _words("be been has have had do does did can will must should may might")
PRONOUNS = _words("he she it they")
POSSESSIVES = _words("his her its their")
PREPOSITIONS = _words(
    """about after as at before between by during each every for from if in into of on over per since through to
    under unless until via when whenever while with within without"""
)
NEGATIONS = _words(
    "not no never nicht kein keine keinen nie ne pas jamais não nunca niet geen не нет 不 没 沒 未 안"
)
FILLERS = _words(
    """actually additionally also apparently basically certainly clearly currently definitely essentially evidently
    furthermore honestly importantly indeed interestingly moreover notably obviously presently really seemingly"""
)

_OPENING = r"""
    (?:please\s+)?(?:note|remember|recall|keep\s+in\s+mind|bear\s+in\s+mind|be\s+aware)\s+that\b
  | it\s+(?:appears|seems|looks|sounds|turns\s+out|would\s+(?:appear|seem))(?:\s+(?:that|like|as\s+if|as\s+though))?\b
        (?!\s+(?:to|in|on|at)\b)(?=(?:\s+\S+){2})
  | (?:it(?:\s+is|'s|\s+was|\s+should\s+be|\s+has\s+been)\s+)?
        (?:worth\s+(?:noting|remembering|mentioning)|important\s+to\s+(?:note|remember)|noted|observed|known|clear)
        (?:\s+that\b|\s*[:,])
  | (?:i|we)\s+(?:have\s+)?(?:think|believe|noticed|learned|learnt|observed|found|understand|gather)\s+that\b
  | i\s+(?:think|believe)\b(?!\s+(?:in|of|about)\b)
  | (?:seems|looks)\s+like\b(?=(?:\s+\S+){3})
  | (?:(?:important|quick|side|key)\s+)?(?:note|fact|fyi|reminder|remember|observation|memory|update|important|info|nb)
        \s*(?::|\s[-–—])
  | (?:fyi|btw|by\s+the\s+way|for\s+the\s+record|for\s+(?:future\s+)?reference|in\s+fact|of\s+course|again|so
        |as\s+(?:noted|mentioned|discussed|stated)(?:\s+(?:before|earlier|previously|above))?
        |as\s+far\s+as\s+i\s+(?:know|can\s+tell)|to\s+be\s+clear|in\s+short)\s*[:,]
"""
OPENINGS = re.compile(rf"^\s*(?:[-*•]\s+)?(?:(?:{_OPENING})[\s,]*)*", re.IGNORECASE | re.VERBOSE)
CLOSINGS = re.compile(
    r"(?:,\s*|\s\()(?:it seems|it appears|i think|i believe|as noted|as mentioned|by the way|in fact|fyi|too)[.!)]*$",
    re.IGNORECASE,
)

# In plain forms. Only wordings that can stand for each other in nearly any sentence belong here.
PARAPHRASES = _meanings(
    """
    like = prefer, favor, favour, enjoy, fond of, have preference for, fan of; not like = dislike
    use = utilize, utilise, make use of; need = require; depend on = rely on, depend upon, rely upon, dependent on
    live in = reside in; work at = work for, employed by, employed at; start = begin; buy = purchase
    based in = located in, situated in; want = wish; help = assist; try = attempt; allow = permit
    choose = pick, select, opt for; show = display; responsible for = in charge of; maintain = look after
    call = invoke; can = able to, have ability to; over = rather than; about = approximately, roughly
    every = each; every day = daily; every week = weekly; every month = monthly; every hour = hourly
    every year = yearly, annually; before = prior to; to = in order to; because = due to fact that
    concise = succinct; answer = reply, response; big = large; quick = fast; usually = typically, normally, generally
    often = frequently; color = colour; favorite = favourite; behavior = behaviour; center = centre; gray = grey
    license = licence; email = e mail; configuration = config; repository = repo; documentation = docs
    maximum = max; minimum = min; and = &; % = percent, per cent; up to = at most, no more than
    = seem to, appear to, at moment, at present, right now
    """
)

UNITS = {
    spelling: meaning
    for (spelling,), (meaning,) in _meanings(
        """second = s, sec, secs; minute = min, mins; hour = h, hr, hrs; millisecond = ms; year = yr, yrs
        kilometer = km, kilometre, kilometres; kilogram = kg; megabyte = MB; gigabyte = GB; terabyte = TB
        kilobyte = KB, kB; megabit = Mb; gigabit = Gb; megawatt = MW; milliwatt = mW"""
    ).items()
}

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_MONTHS = "january february march april may june july august september october november december"
NUMBERS = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: 10 * value for value, word in enumerate(_TENS.split(), 2)
}
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
ORDINALS = {word: value for value, word in enumerate(_ORDINALS.split(), 1)}
MONTHS = {form: value for value, word in enumerate(_MONTHS.split(), 1) for form in (word, word[:3])} | {
    "sept": 9
}
WEEKDAYS = _words("monday tuesday wednesday thursday friday saturday sunday")
