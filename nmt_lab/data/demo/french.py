"""French: agreement, object pronouns before the verb, elision and contraction.

Forms in words.yaml: noun|gender|plural, adjective|feminine|masculine before a vowel,
infinitive|participle|the six of the present|future stem. Every h in the word list is mute.
"""

import re
from functools import cache

from nmt_lab.data.demo.lexicon import Adjective, Verb
from nmt_lab.data.demo.meanings import (
    FIRST_PLURAL,
    SHE,
    YOU,
    YOU_ALL,
    Clause,
    Meaning,
    Party,
    Pronoun,
    Question,
    Thing,
)

SUBJECTS = ("je", "tu", "il", "elle", "nous", "vous", "ils")
DIRECT = ("me", "te", "le", "la", "nous", "vous", "les")
INDIRECT = ("me", "te", "lui", "lui", "nous", "vous", "leur")
STRESSED = ("moi", "toi", "lui", "elle", "nous", "vous", "eux")
POSSESSIVES = (
    ("mon", "ma", "mes"),
    ("ton", "ta", "tes"),
    ("son", "sa", "ses"),
    ("notre", "notre", "nos"),
    ("votre", "votre", "vos"),
    ("leur", "leur", "leurs"),
)
ARTICLES = {
    "the": ("le", "la", "les"),
    "this": ("ce", "cette", "ces"),
    "a": ("un", "une", "des"),
    "some": ("de le", "de la", "des"),
}
AVOIR = ("ai", "as", "a", "avons", "avez", "ont")
PRESENT = {
    "": ("suis", "es", "est", "sommes", "êtes", "sont"),
    "want": ("veux", "veux", "veut", "voulons", "voulez", "veulent"),
    "can": ("peux", "peux", "peut", "pouvons", "pouvez", "peuvent"),
    "must": ("dois", "dois", "doit", "devons", "devez", "doivent"),
}
IMPERFECT_STEMS = {"": "ét", "want": "voul", "can": "pouv", "must": "dev"}
IMPERFECT = ("ais", "ais", "ait", "ions", "iez", "aient")
FUTURE = ("ai", "as", "a", "ons", "ez", "ont")
LINKS = {"that": "que", "because": "parce que", "when": "quand", "and": " et ", "but": ", mais "}
VOWELS = "aâeéêiîoœuhAEIİOÖU"
ELISION = re.compile(rf" (?:([jmtldn]|qu)e|(l)a) (?=[{VOWELS}])")
CONTRACTIONS = (
    (" à le ", " au "),
    (" à les ", " aux "),
    (" de le ", " du "),
    (" de les ", " des "),
)


def _plural(word: str) -> str:
    return word if word[-1] in "sxz" else word + "x" if word.endswith("eau") else word + "s"


@cache
def _adjective(adjective: Adjective, feminine: bool, plural: bool) -> str:
    form = adjective.fr[0]
    if feminine:
        form = adjective.fr[1] if len(adjective.fr) > 1 else form.removesuffix("e") + "e"
    return _plural(form) if plural else form


@cache
def _verb_forms(verb: Verb) -> tuple[str, list[str], str]:
    """The participle, the present tense and the future stem."""
    infinitive = verb.fr[0]
    future = verb.fr[3] if len(verb.fr) > 3 else infinitive.removesuffix("e")
    if len(verb.fr) > 1:
        return verb.fr[1], verb.fr[2].split(), future
    stem = infinitive.removesuffix("er")
    endings = ("e", "es", "e", "eons" if stem[-1] == "g" else "ons", "ez", "ent")
    return stem + "é", [stem + ending for ending in endings], future


def _gender_and_number(party: Party) -> tuple[bool, bool]:
    feminine = party is SHE if isinstance(party, Pronoun) else party.noun.fr[1] == "f"
    return feminine, party.person >= FIRST_PLURAL


def _phrase(party: Party, pronouns: tuple[str, ...] = STRESSED, negated: bool = False) -> str:
    if isinstance(party, Pronoun):
        return pronouns[party.index]
    forms, plural, adjective = party.noun.fr, party.plural, party.adjective
    if party.noun.proper:
        return forms[0]
    feminine = forms[1] == "f"
    text = forms[0] if not plural else forms[2] if len(forms) > 2 else _plural(forms[0])
    if adjective and not adjective.before:
        text = f"{text} {_adjective(adjective, feminine, plural)}"
    elif adjective and len(adjective.fr) > 2 and text[0] in VOWELS and not (feminine or plural):
        text = f"{adjective.fr[2]} {text}"
    elif adjective:
        text = f"{_adjective(adjective, feminine, plural)} {text}"
    column = 2 if plural else int(feminine)
    if isinstance(party.owner, Pronoun):
        article = POSSESSIVES[party.owner.person][
            0 if column == 1 and text[0] in VOWELS else column
        ]
    elif party.number:
        article = party.number.fr[0]
    elif negated and party.indefinite:
        article = "de"
    else:
        article = ARTICLES[party.article][column]
        if article == "ce" and text[0] in VOWELS:
            article = "cet"
    if isinstance(party.owner, Thing):
        text = f"{text} de {_phrase(party.owner)}"
    if party.relative:
        text = f"{text} qui {_predicate(party.relative)}"
    return f"{article} {text}"


def _at(place: Thing) -> str:
    """One is "au restaurant", but "dans ce restaurant" once it is singled out."""
    preposition = place.noun.at["fr"]
    if preposition == "à" and (place.adjective or place.article == "this"):
        preposition = "dans"
    return f" {preposition} {_phrase(place)}"


def _verbs(clause: Clause) -> tuple[str, str]:
    """The finite verb and what follows "pas", with any object pronoun in its place."""
    verb, person, past = clause.verb, clause.subject.person, clause.tense == "past"
    helper = PRESENT[clause.modal][person]
    if past:
        helper = IMPERFECT_STEMS[clause.modal] + IMPERFECT[person]
    if verb is None:
        assert clause.quality
        degree = f" {clause.degree.fr[0]}" if clause.degree else ""
        return helper, f"{degree} {_adjective(clause.quality, *_gender_and_number(clause.subject))}"
    clitic, agrees_with = "", None
    if isinstance(clause.recipient, Pronoun):
        clitic = INDIRECT[clause.recipient.index] + " "
    elif isinstance(clause.object, Pronoun) and "fr" in verb.governs:
        clitic = INDIRECT[clause.object.index] + " "
    elif isinstance(clause.object, Pronoun):
        clitic, agrees_with = DIRECT[clause.object.index] + " ", clause.object
    if clause.modal:
        return helper, f" {clitic}{verb.fr[0]}"
    participle, present, future = _verb_forms(verb)
    if not past:
        finite = future + FUTURE[person] if clause.tense == "future" else present[person]
        return clitic + finite, ""
    with_be = "fr" in verb.perfect_with_be
    if party := (clause.subject if with_be else agrees_with):
        feminine, plural = _gender_and_number(party)
        participle += ("e" if feminine else "") + ("s" if plural else "")
    return clitic + (PRESENT[""] if with_be else AVOIR)[person], " " + participle


def _predicate(clause: Clause, inverted_subject: str = "") -> str:
    finite, rest = _verbs(clause)
    finite += inverted_subject
    text = f"ne {finite} pas{rest}" if clause.negative else finite + rest
    if clause.manner:
        text += " " + clause.manner.fr[0]
    if isinstance(clause.object, Thing) and clause.verb:
        if "fr" in clause.verb.governs:
            text += f" {clause.verb.governs['fr']} {_phrase(clause.object)}"
        else:
            text += " " + _phrase(clause.object, negated=clause.negative)
    if isinstance(clause.recipient, Thing):
        text += " à " + _phrase(clause.recipient)
    if clause.source:
        text += " de " + _phrase(clause.source)
    if place := (clause.goal or clause.place):
        text += _at(place)
    if clause.transport:
        text += " en " + clause.transport.fr[0]
    if clause.companion:
        text += " avec " + _phrase(clause.companion)
    if clause.time and not clause.time_first:
        text += " " + clause.time.fr[0]
    return text


def _clause(clause: Clause) -> str:
    text = f"{_phrase(clause.subject, SUBJECTS)} {_predicate(clause)}"
    return f"{clause.time.fr[0]}, {text}" if clause.time and clause.time_first else text


def _question(question: Question) -> str:
    clause = question.clause
    if clause.subject is YOU or clause.subject is YOU_ALL:
        text = _predicate(clause, "-" + _phrase(clause.subject, SUBJECTS))
    else:
        text = "est-ce que " + _clause(clause)
    return f"{question.word.fr[0]} {text} ?" if question.word else f"{text} ?"


def say(meaning: Meaning) -> str:
    if isinstance(meaning, Question):
        text = _question(meaning)
    else:
        text = ""
        for statement in meaning:
            text += LINKS.get(statement.conjunction, "") + _clause(statement.main)
            if statement.subordinate:
                text += f" {LINKS[statement.link]} {_clause(statement.subordinate)}"
        text += "."
    text = ELISION.sub(lambda match: f" {match[1] or match[2]}'", " " + text)
    for words, contraction in CONTRACTIONS:
        text = text.replace(words, contraction)
    return text[1].upper() + text[2:]
