/*
 * Decides whether a reference means a work.  Binding, suggestions, check and
 * cite all read this one judgement; the index and the catalogs only propose
 * works to it.  Nothing here does I/O or keeps state.
 */

#ifndef PITH_MATCH_JUDGE_H
#define PITH_MATCH_JUDGE_H

#include "alias/reference.h"
#include "arxiv/arxiv.h"
#include "record/record.h"

/* Who gave a work's title and authors, from least to most trusted. */
enum describer {
	DESCRIBED_BY_CATALOG,
	DESCRIBED_BY_ARXIV,
	DESCRIBED_BY_RECORD /* so they are signed */
};

/* A publication, whoever described it.  Strings are borrowed, or absent. */
struct work {
	enum describer described_by;
	const char *catalog; /* its name, or NULL; never freed */
	enum work_type type;
	struct str arxiv; /* with no version */
	struct str title;
	struct str authors, editors; /* lists in any style */
	struct str dois;             /* in normal form, separated by spaces */
	struct str signed_dois; /* a record's, which arXiv may no longer list */
	struct str journal_ref; /* arXiv's free text */
	struct str container;   /* the journal, proceedings or book */
	struct str volume, issue, pages, publisher;
	unsigned year; /* in which it first appeared; 0 if unknown */
	bool retracted;
};

/*
 * Describes a paper by its record, with arXiv's metadata for what the record
 * lacks.  Either may be NULL.  The result borrows from both.
 */
struct work work_from(const struct record *record, const struct paper *paper);

/* The copy's strings borrow from storage, which is overwritten. */
void work_copy(struct work *to, const struct work *from, struct buf *storage);

/* The reference that cites work exactly, so that two works can be compared. */
void work_cite(struct reference *reference, const struct work *work);

enum likeness {
	LIKENESS_OTHER,
	LIKENESS_SIMILAR, /* worth suggesting, but never an answer */
	LIKENESS_SAME
};

/* How the reference's title compares with the work's, from worst to best. */
enum title_evidence {
	TITLE_NOT_CITED, /* the reference gives none */
	TITLE_NOT_KNOWN, /* the reference gives one, but the work has none */
	TITLE_UNRELATED,
	TITLE_OF_SERIES, /* one is the other's "II", or a comment on it */
	TITLE_REWORDED,
	TITLE_CONTAINED, /* running text has it, but within a longer phrase */
	TITLE_SHORTENED, /* the same but for a subtitle, or a tag */
	TITLE_SAME       /* but for case, accents, punctuation and markup */
};

/* How the people that it names compare with the work's, from worst to best. */
enum people_evidence {
	PEOPLE_OTHER,    /* most of those cited are not the work's */
	PEOPLE_ADDED,    /* the work's are there, but so are many others */
	PEOPLE_DOUBTFUL, /* too few in common to agree, too many to differ */
	PEOPLE_UNKNOWN,  /* a side names nobody, or only a collaboration */
	PEOPLE_MOST,     /* most of those cited are the work's */
	PEOPLE_ALL       /* both sides name the same people */
};

enum place_evidence {
	PLACE_UNKNOWN,
	PLACE_PAGE, /* the cited volume and page are the work's */
	PLACE_DOI   /* the work lists a DOI that is cited */
};

struct judgement {
	enum likeness likeness;
	enum title_evidence title;
	enum people_evidence people;
	enum place_evidence place;
	unsigned cited_year; /* 0 if the reference gives none */
	bool too_early;      /* the cited year is long before the work's */
	bool other_type; /* just one is a paper; the other is software, say */
	/* How many of title, people and place agree.  --fix wants two. */
	unsigned agreements;
	/*
	 * The cited DOI leads to this work as an arXiv id would, whatever the
	 * likeness: the work lists it, and is not a comment on the one cited.
	 */
	bool named_by_doi;
	/*
	 * It has the work's distinctive title, and only its people contradict.
	 * Other people under a title without this are namesakes, and no fault.
	 */
	bool misattributed;
	unsigned similarity; /* of the titles, from 0 to 100 */
	unsigned score;      /* higher for the likelier of two works */
	/* What the reference gives as the title; absent if TITLE_NOT_CITED. */
	struct str cited_title;
	/*
	 * The part of running text that matches, from the first author to the
	 * end of the title.  Absent if the title is not there.
	 */
	struct str passage;
};

/*
 * It takes two agreements and no contradiction to be the same work, or else a
 * title or a DOI with nothing else to compare.  An arXiv id or a Pith Number is
 * not looked at: it names its paper outright, and then only the evidence
 * matters.  The result borrows from reference.
 */
struct judgement judge(
    const struct reference *reference, const struct work *work);

/* For a work that an identifier names: whether the title is that work's. */
static inline bool
judgement_title_fits(const struct judgement *judgement)
{
	return judgement->title >= TITLE_CONTAINED;
}

/* Whether both sides give a title, and it does not fit. */
static inline bool
judgement_title_differs(const struct judgement *judgement)
{
	return judgement->title >= TITLE_UNRELATED &&
	    judgement->title < TITLE_CONTAINED;
}

/*
 * The reference's title, or the part of its running text that reads as one, or
 * STR_NONE.  That part is a guess, to show or to ask a catalog about.
 */
struct str reference_title(const struct reference *reference);

/* Whether a title is that of a comment on a paper, a reply or an erratum. */
bool title_is_comment(struct str title);

/* A work that was kept in a ranking.  Its strings lie in storage. */
struct ranked {
	struct work work;
	struct judgement judgement; /* borrows from the reference */
	struct buf storage;
};

enum ranking_outcome {
	RANKING_NONE,     /* any items are suggestions */
	RANKING_CERTAIN,  /* items[0] is the work */
	RANKING_AMBIGUOUS /* the first two items, at least, fit equally */
};

/* The works likeliest to be one reference's.  Zero it first. */
struct ranking {
	enum ranking_outcome outcome;
	size_t count;
	struct ranked items[LIMIT_SUGGESTIONS]; /* likeliest first */
};

/*
 * Judges work, and copies it if it is among the best, which may move the items.
 * A work may be offered again, by its arXiv id or else its DOI; the better
 * description stays.
 */
void ranking_offer(struct ranking *ranking, const struct reference *reference,
    const struct work *work);

/* Leaves it empty, and fit for use. */
void ranking_free(struct ranking *ranking);

#endif
