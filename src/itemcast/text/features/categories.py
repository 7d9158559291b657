"""Word-category counts and summary measures, for the stem and for the options.

They stand where the paper uses LIWC-22, and are not its measures. The topics are Empath's.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

from empath import Empath

from itemcast.text.features.table import CATEGORIES, Features, by_part
from itemcast.text.features.words import words
from itemcast.text.items import Item, sentences

_FUNCTION_WORDS = {
    "articles": "a an the",
    "prepositions": "about above across after against along among around at before behind below "
    "between beyond by despite during for from in inside into near of off on onto over since "
    "through to toward towards under until upon with within without",
    "first person singular": "i me my mine myself i'm i've i'd i'll",
    "first person plural": "we us our ours ourselves we're we've we'll let's",
    "second person": "you your yours yourself yourselves you're you've you'll",
    "third person": "he him his himself she her hers herself they them their theirs themselves",
    "impersonal pronouns": "it its itself this that these those what which who whom whose "
    "anyone anything everyone everything someone something",
    "auxiliary verbs": "am is are was were be been being have has had having do does did "
    "can could may might must shall should will would",
    "conjunctions": "and but or because although though while whereas if unless when so as than",
    "common adverbs": "very really just also too quite rather often always usually then there "
    "here now again even still only how why where",
    "negations": "no not never none nor neither nothing nobody cannot can't don't doesn't didn't "
    "isn't aren't wasn't weren't won't",
    "quantifiers": "all any both each every few less least many more most much several some",
    "tentative words": "maybe perhaps possibly probably likely seems appears suggests roughly",
    "contrasts": "but except however instead rather unlike whereas although despite",
}
_PUNCTUATION = {"commas": ",", "full stops": ".", "question marks": "?", "parentheses": "("}
_LONG_WORD = 7


def category_features(items: Sequence[Item]) -> Features:
    records = [
        by_part({"stem": measure(item.full_stem), "options": measure("\n".join(item.options))})
        for item in items
    ]
    return Features.from_records(CATEGORIES, records)


def measure(text: str) -> dict[str, float]:
    """Counts per 100 words, and summaries made from them."""
    categories, categories_of = _lexicon()
    tokens = words(text)
    percent = 100 / max(len(tokens), 1)
    counts = Counter(category for word in tokens for category in categories_of.get(word, ()))
    rates = {category: percent * counts[category] for category in categories}
    sentence_count = sum(len(sentences(line)) for line in text.split("\n"))
    return {
        "word count": len(tokens),
        "words per sentence": len(tokens) / sentence_count,
        "long words": percent * sum(len(word) >= _LONG_WORD for word in tokens),
        "listed words": percent * sum(word in categories_of for word in tokens),
        "numbers": percent * sum(word[0].isdigit() for word in tokens),
        **{name: percent * text.count(mark) for name, mark in _PUNCTUATION.items()},
        **_summaries(rates),
        **rates,
    }


def _summaries(rates: dict[str, float]) -> dict[str, float]:
    def total(*categories: str) -> float:
        return sum(rates[category] for category in categories)

    pronouns = total("first person singular", "first person plural", "second person")
    pronouns += total("third person", "impersonal pronouns")
    narrative = pronouns + total("auxiliary verbs", "conjunctions", "common adverbs", "negations")
    hesitant = total("first person singular", "negations", "tentative words")
    return {
        "formality": total("articles", "prepositions") - narrative,
        "assertiveness": total("first person plural", "second person") - hesitant,
        "personal voice": total("first person singular", "contrasts") - total("third person"),
        "sentiment": total("topic: positive_emotion") - total("topic: negative_emotion"),
    }


@cache
def _lexicon() -> tuple[list[str], dict[str, list[str]]]:
    """The categories in a fixed order, and each listed word's categories."""
    members = {category: listed.split() for category, listed in _FUNCTION_WORDS.items()}
    members |= {f"topic: {topic}": listed for topic, listed in sorted(Empath().cats.items())}
    categories_of = defaultdict(list)
    for category, listed in members.items():
        for word in set(listed):
            categories_of[word].append(category)
    return list(members), dict(categories_of)
