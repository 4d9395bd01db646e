/* Scores candidates against a reference, and keeps the best three. */

#include "match/ranking.h"
#include "match/phrases.h"
#include "match/words.h"

/* Scores above any similarity, which is at most 100. */
#define SCORE_FITS 1000
#define SCORE_SAME_TITLE 110
#define SCORE_SUBTITLE 85
#define SCORE_AUTHORS 30

/*
 * The least similarity of a suggestion.  People write many papers on one
 * subject, so even the right authors do not make a distant title likely.
 */
static const unsigned least_similarity[] = { [AUTHORS_DISAGREE] = 90,
	[AUTHORS_DOUBTFUL] = 75,
	[AUTHORS_UNKNOWN] = 70,
	[AUTHORS_AGREE] = 60 };

static bool
is_running_text(const struct reference *reference)
{
	return str_trim(reference->title).len == 0 && reference->text.len > 0;
}

size_t
reference_titles(
    const struct reference *reference, struct str *titles, size_t most)
{
	if (is_running_text(reference))
		return reference->passing
		    ? 0
		    : phrases_titles(reference->text, titles, most);
	if (most == 0 || str_trim(reference->title).len == 0)
		return 0;
	titles[0] = reference->title;
	return 1;
}

/* Stops at a shortened form of the title, and clears the title. */
static bool
run_is_other(struct str run, void *arg)
{
	struct str *title = arg;

	if (title_lacks_subtitle(run, *title))
		*title = STR_NONE;
	return title->ptr != NULL;
}

bool
title_fits(const struct reference *reference, struct str title)
{
	struct str cited = str_trim(reference->title);

	if (title.ptr == NULL)
		return false;
	if (!is_running_text(reference))
		return cited.len > 0 &&
		    (title_matches(cited, title) ||
			title_lacks_subtitle(cited, title));
	if (title_occurs(title, reference->text))
		return true;
	phrases_each_run(reference->text, run_is_other, &title);
	return title.ptr == NULL;
}

bool
title_differs(const struct reference *reference, struct str title)
{
	struct str cited;

	return !title_fits(reference, title) &&
	    reference_titles(reference, &cited, 1) > 0;
}

/* Where the reference gives title as its own; absent if it does not. */
static struct str
title_find(const struct reference *reference, struct str title)
{
	struct buf words = { 0 };
	bool same;

	if (is_running_text(reference))
		return reference->passing
		    ? STR_NONE
		    : phrases_find(reference->text, title);
	words_fold(&words, title);
	same = words.len > 0 && title_matches(reference->title, title);
	buf_free(&words);
	return same ? reference->title : STR_NONE;
}

enum authors_likeness
reference_compare_authors(
    const struct reference *reference, struct str title, struct str authors)
{
	struct str cited;

	if (!is_running_text(reference) || reference->authors.len > 0)
		return authors_compare(reference->authors, authors);
	if (reference->passing || str_trim(authors).len == 0)
		return AUTHORS_UNKNOWN;
	/* The authors stand before the reference's title, whatever that is. */
	cited = phrases_find(reference->text, title);
	if (cited.ptr == NULL)
		phrases_titles(reference->text, &cited, 1);
	return phrases_compare_authors(reference->text, cited, authors);
}

bool
reference_fits(
    const struct reference *reference, struct str title, struct str authors)
{
	return title_find(reference, title).ptr != NULL &&
	    reference_compare_authors(reference, title, authors) >=
	    AUTHORS_UNKNOWN;
}

static unsigned
reference_similarity(const struct reference *reference, struct str title)
{
	struct str cited[2];
	size_t count = reference_titles(reference, cited, COUNT(cited));
	unsigned best = 0;

	for (size_t i = 0; i < count; i++) {
		unsigned score = title_similarity(cited[i], title);

		if (score < SCORE_SUBTITLE &&
		    (title_lacks_subtitle(cited[i], title) ||
			title_lacks_subtitle(title, cited[i])))
			score = SCORE_SUBTITLE;
		if (score > best)
			best = score;
	}
	return best;
}

/* Fills all but the strings.  False if candidate is not worth suggesting. */
static bool
ranked_score(struct ranked *s, const struct reference *reference,
    const struct candidate *candidate)
{
	s->is_signed = candidate->is_signed;
	s->same_title = title_find(reference, candidate->title).ptr != NULL;
	s->score = s->same_title
	    ? SCORE_SAME_TITLE
	    : reference_similarity(reference, candidate->title);
	if (s->score < least_similarity[AUTHORS_AGREE])
		return false;
	s->likeness = reference_compare_authors(
	    reference, candidate->title, candidate->authors);
	if (s->score < least_similarity[s->likeness])
		return false;
	s->fits = s->same_title && s->likeness >= AUTHORS_UNKNOWN;
	if (s->likeness == AUTHORS_AGREE)
		s->score += SCORE_AUTHORS;
	if (s->fits)
		s->score += SCORE_FITS;
	return true;
}

static void
ranking_remove(struct ranking *ranking, size_t i)
{
	struct ranked *items = ranking->items;

	buf_free(&items[i].storage);
	ranking->count--;
	memmove(
	    &items[i], &items[i + 1], (ranking->count - i) * sizeof(*items));
}

/* Makes way for s.  False if a better account of that paper is there. */
static bool
ranking_displace(
    struct ranking *ranking, struct str arxiv, const struct ranked *s)
{
	for (size_t i = 0; i < ranking->count; i++) {
		const struct ranked *old = &ranking->items[i];

		if (!str_eq(old->arxiv, arxiv))
			continue;
		/* Authors that differ count for more than none at all. */
		if (old->same_title && s->same_title &&
			    (old->likeness == AUTHORS_UNKNOWN) !=
				(s->likeness == AUTHORS_UNKNOWN)
			? s->likeness == AUTHORS_UNKNOWN
			: old->score >= s->score)
			return false;
		ranking_remove(ranking, i);
		break;
	}
	return true;
}

void
ranking_add(struct ranking *ranking, const struct reference *reference,
    const struct candidate *candidate)
{
	struct ranked s = { 0 }, *items = ranking->items;
	size_t at = 0;

	if (candidate->arxiv.len == 0 ||
	    !ranked_score(&s, reference, candidate) ||
	    !ranking_displace(ranking, candidate->arxiv, &s))
		return;
	while (at < ranking->count && items[at].score >= s.score)
		at++;
	if (at == LIMIT_SUGGESTIONS)
		return;
	if (ranking->count == LIMIT_SUGGESTIONS)
		ranking_remove(ranking, LIMIT_SUGGESTIONS - 1);
	buf_reserve(&s.storage,
	    candidate->arxiv.len + candidate->title.len +
		candidate->authors.len);
	s.arxiv = buf_keep(&s.storage, candidate->arxiv);
	s.title = buf_keep(&s.storage, candidate->title);
	s.authors = buf_keep(&s.storage, candidate->authors);
	memmove(
	    &items[at + 1], &items[at], (ranking->count++ - at) * sizeof(s));
	items[at] = s;
	if (!items[0].fits)
		ranking->outcome = RANKING_NONE;
	else if (ranking->count > 1 && items[1].score == items[0].score)
		ranking->outcome = RANKING_AMBIGUOUS;
	else
		ranking->outcome = RANKING_CERTAIN;
}

void
ranking_reset(struct ranking *ranking)
{
	while (ranking->count > 0)
		ranking_remove(ranking, ranking->count - 1);
	ranking->outcome = RANKING_NONE;
}

void
ranking_free(struct ranking *ranking)
{
	ranking_reset(ranking);
}
