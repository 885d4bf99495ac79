"""Turkish word forms, from suffixes written as grammars write them.

A is a or e and I is ı, i, u or ü, by vowel harmony; D is d, or t after a voiceless consonant; a
letter in brackets appears only where it keeps two vowels, or two consonants, apart.
Forms in words.yaml: noun or adjective|accusative, verb stem|stem before a vowel.
"""

from functools import cache

from nmt_lab.data.demo.lexicon import Forms
from nmt_lab.data.demo.meanings import THIRD, THIRD_PLURAL

HIGH = {"a": "ı", "â": "ı", "ı": "ı", "e": "i", "i": "i", "o": "u", "u": "u", "ö": "ü", "ü": "ü"}
VOICELESS = "çfhkpsşt"
SOFT = {"p": "b", "ç": "c", "k": "ğ"}
CASES = {"": "", "acc": "(y)I", "dat": "(y)A", "loc": "DA", "abl": "DAn", "gen": "(n)In"}
CASES_AFTER_THIRD = {**CASES, "acc": "nI", "dat": "nA", "loc": "ndA", "abl": "ndAn"}
WITH = "(y)lA"
POSSESSIVE = ("(I)m", "(I)n", "(s)I", "(I)mIz", "(I)nIz", "lArI")
PERSONAL = ("(y)Im", "sIn", "", "(y)Iz", "sInIz", "lAr")
PERSONAL_AFTER_PAST = ("m", "n", "", "k", "nIz", "lAr")


def capitalise(text: str) -> str:
    return ("İ" if text[0] == "i" else text[0].upper()) + text[1:]


def _last_vowel(word: str) -> str:
    return next((letter for letter in reversed(word) if letter in HIGH), "")


@cache
def _spell(suffixes: tuple[str, ...], last: str, vowel: str) -> str:
    """The suffixes as spelt after a word with this last letter and this vowel for harmony."""
    text = ""
    for suffix in suffixes:
        if suffix.startswith("("):
            needed = (suffix[1] == "I") != (last in HIGH)
            suffix = suffix[1] * needed + suffix[3:]
        for letter in suffix:
            if letter == "A":
                letter = "a" if HIGH[vowel] in "ıu" else "e"
            elif letter == "I":
                letter = HIGH[vowel]
            elif letter == "D":
                letter = "t" if last in VOICELESS else "d"
            if letter in HIGH:
                vowel = letter
            text, last = text + letter, letter
    return text


def attach(word: str, *suffixes: str) -> str:
    return word + _spell(suffixes, word[-1], _last_vowel(word))


def _inflect(forms: Forms, *suffixes: str) -> str:
    """Like `attach`, for a stem that may soften, drop a vowel or break harmony (saat, saati)."""
    word = before_vowel = forms[0]
    vowel = _last_vowel(forms[-1])
    if len(forms) > 1:
        before_vowel = forms[1][:-1]
    elif word[-1] in SOFT and sum(letter in HIGH for letter in word) > 1:
        before_vowel = word[:-1] + SOFT[word[-1]]
    ending = _spell(suffixes, before_vowel[-1], vowel)
    if ending[:1] in HIGH:
        return before_vowel + ending
    return word + _spell(suffixes, word[-1], vowel)


def _case(case: str, owner: int | None) -> str:
    if case == "ins":
        return WITH
    return (CASES_AFTER_THIRD if owner in (THIRD, THIRD_PLURAL) else CASES)[case]


@cache
def noun(forms: Forms, plural: bool, owner: int | None, case: str) -> str:
    possessive = "" if owner is None else POSSESSIVE[owner]
    return _inflect(forms, "lAr" if plural else "", possessive, _case(case, owner))


@cache
def name(word: str, case: str) -> str:
    """A name keeps its spelling, and an apostrophe sets the suffix off."""
    return f"{word}'{attach(word, _case(case, None))[len(word) :]}" if case else word


def _with_person(forms: Forms, person: int, asks: bool) -> str:
    """The question particle takes the personal ending, except that of "they"."""
    if not asks:
        return _inflect(forms, PERSONAL[person])
    if person == THIRD_PLURAL:
        return _inflect(forms, "lAr", " mI")
    return _inflect(forms, " mI", PERSONAL[person])


@cache
def copula(forms: Forms, past: bool, negative: bool, person: int, asks: bool) -> str:
    if negative:
        return f"{forms[0]} {copula(('değil',), past, False, person, asks)}"
    if past:
        return _inflect(forms, " mI" if asks else "", "(y)DI", PERSONAL_AFTER_PAST[person])
    return _with_person(forms, person, asks)


def _stems(forms: Forms, modal: str, negative: bool) -> tuple[str, str]:
    """The stem that takes the tense, as it stands before a consonant and before a vowel."""
    stem, before_vowel = forms[0], forms[-1]
    if modal == "want":
        stem = before_vowel = attach(stem, "mAk") + " iste"
    elif modal == "can":
        stem = before_vowel = attach(before_vowel, "(y)A" if negative else "(y)Abil")
    if negative:
        stem = before_vowel = attach(stem, "mA")
    return stem, before_vowel


@cache
def finite(forms: Forms, tense: str, modal: str, negative: bool, person: int, asks: bool) -> str:
    stem, before_vowel = _stems(forms, modal, negative)
    if tense == "past":
        return attach(stem, "DI", PERSONAL_AFTER_PAST[person], " mI" if asks else "")
    if modal == "must":
        word = attach(stem, "mAlI")
    elif modal == "can" and not negative:
        word = stem + "ir"
    elif tense == "future":
        word = attach(before_vowel, "(y)AcAk")
    else:
        word = attach(before_vowel[:-1] if before_vowel[-1] in "ae" else before_vowel, "(I)yor")
    return _with_person((word,), person, asks)


@cache
def verbal_noun(
    forms: Forms, tense: str, modal: str, negative: bool, person: int, case: str
) -> str:
    """The form of a subordinate clause: geldiğimi, "that I came"; geleceği, "that he will come"."""
    stem, before_vowel = _stems(forms, modal, negative)
    word = attach(before_vowel, "(y)AcAk") if tense == "future" else attach(stem, "DIk")
    return noun((word,), False, person, case)


@cache
def participle(forms: Forms) -> str:
    return attach(forms[-1], "(y)An")
