"""Whether a text itself says that what it names is gone, is to go, or should not be there."""

import re

from memstudio.core.features.checks.references import (
    DECORATION,
    REACH,
    SENTENCE_END,
    Reference,
    sentence_around,
)

# Whoever was to delete a thing loses nothing if it is gone. A plan to move or replace it does need it.
_TO_DELETE = re.compile(
    r"(?i)\A\W*(?:\d+\W+)?(?:remove|delete|del|(?:git )?rm(?: -\w+)*)"
    r"(?: (?:the|dead|old|unused|stale|legacy|duplicate|empty))*[\s`*]+\Z"
)
_MAY_GO = re.compile(
    r"(?i)[^`]{0,40}?\b(?:safe to (?:delete|remove)|(?:to|will|should) be (?:\w+ly )?"
    r"(?:deleted|removed))\b(?! from)"
)
# "`a.py` (moved from `lib/`)" says where it came from, and that it is here.
_CAME_FROM = re.compile(r"(?i)\((?:moved|renamed|migrated|ported|extracted) from(?![^)]* to )")
_GONE = re.compile(
    r"(?<!\bbe )\b(?:remov(?:ed|al|ing)|delet(?:ed|ion|ing)|renam(?:ed|ing)|mov(?:ed|ing)|relocated"
    r"|replac(?:ed|es|ing)|dropped|retired|archived|supersede[sd]|obsolete|deprecated|forbidden|eliminated|gone|former(?:ly)?|previously"
    r"|originally|used to be"
    r"|(?:migrated|ported|extracted|converted|switched|changed) from"
    r"|(?:merged|folded|collapsed|split|consolidated) into"
    r"|no longer|no more|any ?more|(?:does|do|did)(?: not|n['’]t) exist|non-?existent"
    r"|entfernt|gelöscht|umbenannt|supprimée?s?|suppression(?= (?:des? |du )?`)"
    r"|(?:renomm|déplac)ée?s?|migr(?:ation|ée?s?) depuis"
    r"|(?:eliminad|removid|renombrad|renomead)[oa]s?"
    r"|(?:eliminat|rimoss)[oaie]|usunię\w+|удал(?:[её]н\w*|ил[аи]?|ить|я[ею]тся)|(?:переименован|видален)[аоы]?)\b"
    r"|削除|廃止|リネーム|[删刪]除|移除|废弃|廢棄|[弃棄]用|重命名|已迁移|不再|삭제|제거|폐기",
    re.IGNORECASE,
)
# These may also be said of what is still there.
_OF_THE_PAST = re.compile(
    r"\b(?:legacy|old(?:er)?|original|previous|earlier|historic(?:al)?|history|missing"
    r"|was|were|had|used to|out of"
    r"|alte?|ancien|antig[ou]\w*|anterior|стар\w+|бывш\w+)\b|[原旧舊曾]|以前|之前|かつて|이전|기존",
    re.IGNORECASE,
)
_FORMER = re.compile(rf"\b(?:old|was|instead of|rather than)(?: (?:the|an?))?{DECORATION}\Z", re.IGNORECASE)
# Whatever the verb, a clause that denies something does not vouch for the names in it.
_DENIED = re.compile(
    r"(?:(?<![\w./-])(?:no|not|never|without|jamais|nunca|não|keine?n?|нет)|n['’]t)\** [^,:(|—–]*\Z",
    re.IGNORECASE,
)
# But a file that must be left alone, or kept up to date, is there. Such a folder is mostly a build's.
_NEEDS_IT = re.compile(r"(?i)\b(?:edit(?:ar?|e)?|modif(?:y|i\w+)|touch(?:e[rz])?|without updating)\b")
# "Before committing" is no such heading.
_OF_WHAT_WENT = re.compile(
    r"(?i)\W*(?:before|(?:(?:files|folders|directories) )?to (?:delete|remove)"
    r"|(?:old|previous|original) (?:\w+ )?(?:structure|layout|files))\W*(?:\(.*)?"
    r"|[\W\d]*[旧舊](?:文件|ファイル)\w{0,4}\W*"
)
_CLAUSE_END = re.compile(r" (?:[—–(]|--? )")
_STRIKE = re.compile(r"(?<!~)~~(?!~)")
_ARROW = re.compile(r"→|->")
_NAME = r"(?:`|[\w@.-]*\w(?:[/_(]|\.\w|(?<=[a-z])[A-Z]))"
_TO_A_NAME = re.compile(rf"[`*() ]*+(?:→|->)[ *]*+{_NAME}")
_FROM_A_PATH = re.compile(r"(?:/|\.\w+)[`* ]*+(?:→|->)[^,(]*\Z")
_SUCCESSOR = re.compile(rf"(?:\b(?:to|into|with|by|now|use|in|at)(?: the)?|→|->|=>){DECORATION}\Z")
# In "`a.py`: removed dead code" and "removed dead code from `a.py`", the file is only where it happened.
_ACTS_ON_ANOTHER = re.compile(
    r"\b(?:remov|delet|renam|mov|replac|dropp|eliminat)(?:ed|es|ing) (?:obsolete )?"
    r"(?!(?:in|into|to|from|by|with|and|as|at|on|for|because|since|after|during|when|it|them|back|out|here|outright|altogether|\w+ly)\b)(?=[\w`])",
    re.IGNORECASE,
)
_TAKEN_FROM = re.compile(
    rf"\b(?:remov|delet|dropp)(?:e|ed|ing) .+ from(?: the)?{DECORATION}\Z", re.IGNORECASE
)


def is_told_as_gone(text: str, reference: Reference) -> bool:
    """Whether its sentence says that it was removed or renamed, or should not be there."""
    before, after = sentence_around(text, reference)
    if reference.runner:
        before = before.rpartition(reference.runner)[0]
    is_struck_out = len(_STRIKE.findall(text, text.rfind("\n", 0, reference.start) + 1, reference.start)) % 2
    denial = _DENIED.search(before)
    is_denied = denial and (reference.subject.endswith("/") or not _NEEDS_IT.search(denial[0]))
    if is_denied or _FORMER.search(before) or is_struck_out or "❌" in before + after:
        return True
    is_to_go = (_TO_DELETE.search(before) and " from " not in after) or _MAY_GO.match(after.lstrip("`"))
    if is_to_go and reference.kind == "path":
        return True
    # One arrow between names is a move, made or planned, and several are a flow. In a tree it explains.
    is_one_arrow = len(_ARROW.findall(before + after)) == 1 and not reference.folder
    if is_one_arrow and (_TO_A_NAME.match(after) or _FROM_A_PATH.search(before)):
        return True
    # In "moved to `b.py`", it is something else that is gone.
    is_told_before = _GONE.search(before) and not _SUCCESSOR.search(before) and not _TAKEN_FROM.search(before)
    return bool(is_told_before or _GONE.search(_ACTS_ON_ANOTHER.sub("", _CAME_FROM.sub("", after))))


def may_be_history(text: str, reference: Reference) -> bool:
    return bool(_OF_THE_PAST.search(" ".join(sentence_around(text, reference))))


def announces_removals(heading: str) -> bool:
    """Whether a heading or a parent bullet says that what follows it is gone, or is to go."""
    if _OF_WHAT_WENT.fullmatch(heading[:REACH]):
        return True
    is_label = len(_CLAUSE_END.split(heading)[0].split()) <= 6 or heading.rstrip("*").endswith(":")
    return is_label and bool(_GONE.search(SENTENCE_END.split(heading[-REACH:])[-1] or heading))
