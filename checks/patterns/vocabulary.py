"""The English in which explanations speak of a user, as pieces of regular expressions.

They read lower-case text in which each title and each category is one private-use character, so that the words of a
title never match.
"""

import re

ROW, ITEM, OTHER, CATEGORY = "\ue000", "\ue001", "\ue002", "\ue003"
TITLE = f"[{ROW}{ITEM}{OTHER}]"


def _any(alternatives: str) -> str:
    """One of these patterns. A semicolon or a line ends each, unless the next line starts with a bar."""
    parts = re.split(r"[;\n]", alternatives.replace("\n    |", "|"))
    return "(?:" + "|".join(part.strip() for part in parts) + ")"


USER = (
    r"(?:you|(?:this|the) (?:user|reader|customer|listener|viewer|shopper|member|learner|player|buyer|subscriber"
    r"|profile|person|playlist))"
)
ADVERB = (
    r"(?: (?:also|already|both|all|just|once|even|still|never|ever|only|so|very|quite|since|then|first|later|\w{3,}ly))"
)
YOU_HAVE = rf"{USER}(?:'ve|'d| have| has| had)?{ADVERB}{{0,3}}"

# What people do with an item, in the past tense.
USED = _any(
    """watched; saw; seen; viewed; streamed; read; reread; finished; completed; played; heard; listened to; bought
    purchased; ordered; owned; picked up; tried; tasted; sampled; used; worn; wore; made; cooked; baked; visited
    stayed (?:at|in); booked; borrowed; attended; took; taken; rated; reviewed; scored; logged; opened; installed
    downloaded; subscribed to; dined at; eaten(?: at)?; ate(?: at)?; been to; checked out; experienced; drank
    poured; grew; grown; planted; added; chose; picked"""
)
PAST = (
    rf"(?:{USED}|\w{{3,}}ed|gave|given|found|spent|went|came|ran|kept|left|put|said|told|thought|knew|felt|began"
    r"|tore|flew|sat|did|didn't|were|weren't|was|had|done|been|couldn't|met|fell|stuck|sent|wrote|won|drew"
    r"|struck|got|made|brought|blew|lost)"
)
ITEM_NOUN = _any(
    """films?; movies?; books?; novels?; titles?; shows?; series; games?; albums?; records?; items?; purchases?
    products?; ratings?; reviews?; entries; entry; picks?; reads?; watch(?:es)?; listens?; things?; recipes?
    dish(?:es)?; courses?; class(?:es)?; podcasts?; apps?; articles?; stories; story; restaurants?; spots?
    places?; trips?; stays?; holidays?; bottles?; buys?; orders?; additions?; ones?; scores?; volumes?; meals?
    visits?; sessions?; beers?; wines?"""
)
PREDICATE = _any(
    r"""is; was; are; were; has; have; had; got; won; took; left; went; did; didn't; wasn't; isn't; fell; came; felt
    kept; will; would; should; could; might; may; \w{3,}ed; \w{3,}s(?= (?:a|an|the|its|that|you|your|like)\b)"""
)

# These say that something was liked only in a clause about the user.
LIKED_BY_USER = _any(
    r"""(?:found|thought) [\ue000-\ue003] (?:was |were |to be )?(?:\w+ )?(?:brilliant|great|superb|wonderful|excellent
    |fantastic|amazing|delightful|compelling|engaging|enjoyable|charming|gripping|moving|fun); loved; liked
    enjoyed; adored; appreciated; valued; relished; savou?red; praised; cherished; treasured; admired; devoured
    raved about; fell for; took to; warmed to; lapped up; swore by; swear by; embraced; favou?red; clicked
    resonated; delighted; thrilled; pleased; impressed; charmed; captivated; spellbound; gripped; hooked; wowed
    moved you; suited; satisfied; enchanted; dazzled; smitten; happy; keen on; fond of; sold on; all in on
    blown away; won you over; won your heart; blew you away; bowled you over; swept you (?:away|off)
    struck a chord; struck gold; did it for you; did the trick; work(?:ed|s)(?: out| well)? for you
    agree[ds]? with you; sat well; landed(?= (?:well|with|for)\b|\W*$); land\b; fly with you
    thought (?:well|highly|the world) of; responded (?:\w+ )?(?:well|warmly|positively|strongly); spoke to you
    (?:a|another|such a) (?:\w+ )?(?:hit|winner|success|joy|triumph|delight|highlight|keeper); favou?rites?
    beloved; best.loved; (?:a|no) (?:\w+ )?fan
    your (?:kind of )?(?:thing|scene|jam|style|cup of tea|happy place|sweet spot|wheelhouse|comfort zone)
    your (?:[\w-]+ ){0,2}(?:love|fondness|affection|enthusiasm|enjoyment|appreciation|admiration|passion|soft spot
    |liking|delight|approval); thumbs.up; care[d]? (?:much )?for; convinced?; impress; click
    suit you(?<!ll suit you)(?=\W*$); win you over; do it for you
    (?:n't|not|never) (?:\w+ )?(?:like|enjoy|love|work|agree|take to|warm to|appreciate|resonate)"""
)
# These say so anywhere.
LIKED = _any(
    r"""went (?:down|over) (?:\w+ )?(?:well|a treat|a storm|beautifully|brilliantly)
    fared (?:\w+ )?(?:well|splendidly|brilliantly); hit the (?:spot|mark)
    (?:was|were|been|proved) (?:\w+ ){0,3}(?:hits?|winners?)\b; (?:can't|couldn't|cannot) get enough
    couldn't put (?:\S+ )?down"""
)
RATED_HIGHLY = _any(
    r"""(?:high|strong|great|glowing|warm|rave|stellar|excellent|good|positive|generous|favou?rable
    |enthusiastic) (?:\S+ )?(?:ratings?|scores?|marks?|reviews?|praise)
    (?:rated?|rates|scored?|ranked|marked|reviewed)\b[^,]{0,50}?\b(?:highly|well|favou?rably|warmly|generously)\b
    highly.(?:rated|scored)"""
)
DISLIKED_BY_USER = _any(
    r"""(?:found|thought) [\ue000-\ue003] (?:was |were |to be )?(?:\w+ )?(?:boring|dull|tedious|awful|terrible|bad
    |weak|poor|lacking|bland|forgettable|tiresome|disappointing)
    dislike[ds]?; hate[ds]?; loathe[ds]?; detest(?:s|ed)?; panned; rejected; regretted; bounced off; gave up on
    soured on; struggled with; disappoint(?:ed|ment|ing)s?; underwhelm(?:ed|ing); bored
    (?:gets?|got) on your nerves; unimpressed; unmoved; unhappy; frustrated; annoyed
    (?:couldn't|can't|could not) stand; no patience for; lost you; not for you; wasn't for you; turned you off
    marked (?:\S+ )?down
    (?:low|poor|harsh|negative|lukewarm|weak|bad|scathing) (?:\S+ )?(?:ratings?|scores?|marks?|reviews?)
    (?:rated?|rates|scored?|reviewed)\b[^,]{0,50}?\b(?:poorly|low|badly|harshly)\b; thumbs.down
    steer(?:ed)? clear; avoid(?:ed|s); your (?:[\w-]+ ){0,2}(?:distaste|aversion|disdain|frustration)
    least favou?rites?"""
)
DISLIKED = _any(
    r"""l(?:eft|eaves?) (?:you|them) (?:\w+ )?(?:cold|flat|unmoved|unimpressed|wanting); lets? (?:you|them) down
    fell (?:\w+ )?(?:flat|short); falls? flat; missed the mark; flopped; misfired
    (?:was|were|been|proved) (?:\w+ ){0,4}(?:let.?downs?|duds?|flops?|miss(?:es)?|misfires?|slog|chore)\b
    went (?:down|over) (?:badly|poorly); land(?:ed|ing) badly; fared (?:badly|poorly)
    (?:didn't|did not|never) (?:quite )?(?:land|click|work out)\b"""
)
# In the present tense, of a category.
HAS_TASTE = _any(
    rf"""{USER}(?:'re| are| is)?{ADVERB}{{0,2}}(?: (?:seem|seems|appear|appears|tend|tends) to(?: be)?)? (?:loves?
    |likes?|enjoys?|adores?|prefers?|favou?rs?|appreciates?|gravitates?|leans?|into|drawn to|partial to|craves?)
    (?:your|their|a|an|user's|reader's) (?:[\w-]+ ){{0,3}}(?:tastes?|interests?|preferences?|appetite|penchant
    |weakness|affinity|devotion|obsession|fascination|love|passion|fondness|enthusiasm|soft spot) (?:in|for|of|to|with)
    history of (?:enjoying|liking|loving|appreciating); lovers?; fans?; devotee; enthusiast; buff; aficionado
    staple; mainstay; go.to"""
)
NEGATION = (
    r"(?:n't|\b(?:not|never|no|neither|nor|none|hardly|barely|scarcely|without|less|yet to|far from|failed to"
    r"|nothing)\b)"
)
UNREAL = (
    r"(?:'ll|\b(?:will|won't|would|wouldn't|should|shouldn't|could(?! not)|might|may|can(?!'t|not)|going to"
    r"|sure to|bound to|likely to|about to|next|future|become)\b)"
)
PUBLIC = (
    r"\b(?:critics?|reviewers|audiences?|readers|viewers|customers|users|players|people|everyone|imdb|rotten"
    r"|metacritic|goodreads|average|michelin|worldwide|box office|award)\b"
)

_SPELT_OUT = "zero one two three four five six seven eight nine ten eleven twelve"
SPELT = dict(zip(_SPELT_OUT.split(), range(13), strict=True)) | {"single": 1, "lone": 1, "dozen": 12}
NUMBER = rf"(?:\d{{1,3}}(?:\.\d{{1,2}})?|{'|'.join(SPELT)})(?:[ -]and[ -]a[ -]half|½)?"
TOP_MARKS = r"(?:full|top|perfect|maximum|highest possible) (?:marks?|scores?|rating)"

# What a log of items and ratings does not hold.
BEHAVIOUR = _any(
    r"""wish.?lists?(?:ed)?; watch.?list
    (?:sitting|waiting|still|left|is|are|added|put)(?: \S+){0,3} (?:in|to) your (?:shopping )?(?:cart|basket)
    (?:your|their) (?:queue|saved \w+|bookmarks?|to.read \w+); search(?:ed|es|ing) for
    (?:your|their|those) (?:\S+ ){0,3}(?:searches|browsing|clicks)
    (?:been|were) (?:browsing|searching|eyeing|looking (?:at|up)); told us; browsed; googled; clicked on; bookmarked
    saved (?:it|this|\S+ (?:for later|to your)); pre.?ordered
    re.?(?:watched|played|ordered|listened|bought|visited); keeps? re\w+ing; (?:you|'ve|have) re.?read
    binged?(?:.watched)?(?= \S)(?<!a binge)(?<!to binge); on repeat
    (?:you|they) (?:\w+ )?(?:told us|posted|tweeted|messaged|emailed|complained|gifted|returned (?:it|the)
    |sent (?:\S+ )?back)
    you (?:\w+ )?(?:paused|skipped|abandoned|stayed up|cried|wept|keep (?:coming|going|returning))"""
)
# The same, but only beside a verb that says what the user did or does.
CIRCUMSTANCE = _any(
    rf"""in (?:a single|one|just (?:a|one|\w+)|under (?:a|an|\w+)|{NUMBER}) (?:\w+ )?(?:sittings?|weekends?|nights?
    |evenings?|days?|afternoons?|weeks?|go)\b
    (?:{NUMBER}|several|many|countless|multiple) times; over and over; again and again; back.to.back
    {NUMBER}\+? hours; hundreds of hours
    (?:every|each|most) (?:single )?(?:morning|night|evening|day|week|weekend|month|year|summer|winter|christmas
    |\w+day)s?\b
    every \ue002; late at night
    (?:your|their) (?:\w+ )?(?:commutes?|friends?|sister|brother|kids?|children|partner|wife|husband|mum|mom|mother
    |dad|father|daughter|son|colleagues?|book club|family)"""
)
# "You gave Verdi five stars each time" names a maker, and no title.
EACH_TIME = r"\b(?:each|every) time\b|\bboth times\b"
