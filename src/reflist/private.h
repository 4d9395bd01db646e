/* What the files of the reader share.  Each part names the file that has it. */

#ifndef PITH_REFLIST_PRIVATE_H
#define PITH_REFLIST_PRIVATE_H

#include <iconv.h>

#include "base/scan.h"
#include "base/str.h"
#include "base/text.h"
#include "reflist/reader.h"

/* convert.c */

/* Whether a file that starts with these bytes must be converted to text. */
bool convert_is_needed(struct str head);

enum conversion {
	CONVERSION_NONE,
	CONVERSION_GZIP,     /* the result is any file, in any encoding */
	CONVERSION_DOCUMENT, /* running text in UTF-8 */
	CONVERSION_SHEETS    /* tables in UTF-8, each after a form feed */
};

/* Replaces a file's bytes with its text.  Fails with STATUS_INVALID. */
enum status convert(
    struct buf *bytes, enum conversion *done, struct error *err);

/* feed.c */

/* U+FFFD, which stands for bytes that are not in the encoding. */
#define REPLACEMENT "\xef\xbf\xbd"

/* Decoded text that has arrived and has not been read yet. */
struct text_feed {
	const char *encoding; /* NULL until it is chosen */
	const char *foreign;  /* what was read as other than UTF-8, or NULL */
	bool named;           /* the user chose the encoding */
	bool unknown;         /* iconv does not know it */
	iconv_t converter;    /* NULL until it is needed */
	struct buf pending;   /* bytes that cannot be decoded yet */
	const char *line_end; /* the last one, as it was written */
	bool settled;         /* the encoding has been chosen */
	bool begun;           /* some text has been decoded */
	bool after_cr;

	struct buf text;
	size_t at;          /* where in text the unread part starts */
	size_t searched;    /* unread bytes known to hold no line end */
	uint64_t offset;    /* bytes read so far */
	unsigned long line; /* of the first unread byte */
	bool discarding;    /* the rest of a line is still to be dropped */
	bool finished;
};

/* What follows a stretch of text. */
enum edge {
	EDGE_OPEN,  /* not known until more is fed */
	EDGE_LIMIT, /* more than was asked for */
	EDGE_END,   /* the end of the line, or of the file */
};

struct window {
	struct str text;
	enum edge edge;
};

/* Appends s in another encoding.  False if iconv cannot convert all of it. */
bool encoding_convert(
    const char *to, const char *from, struct str s, struct buf *out);

/*
 * encoding is a name for iconv.  If it is NULL, the file is UTF-16 or UTF-8,
 * and in UTF-8 a stray byte is Windows-1252.
 */
void feed_init(struct text_feed *feed, const char *encoding);
void feed_free(struct text_feed *feed);

/* Any text handed out before this call is no longer valid. */
void feed_add(struct text_feed *feed, struct str bytes, bool last);

static inline struct str
feed_rest(const struct text_feed *feed)
{
	return str_skip(buf_str(&feed->text), feed->at);
}

void feed_take(struct text_feed *feed, size_t n);

/*
 * Shows the next line, up to max bytes of it.  EDGE_OPEN if no whole line has
 * arrived, and also at the end of the file.
 */
struct window feed_line(struct text_feed *feed, size_t max);

/* Drops the line just shown, with whatever part of it has yet to come. */
void feed_take_line(struct text_feed *feed, struct window line);

/* Shows up to max unread bytes. */
struct window feed_window(const struct text_feed *feed, size_t max);

/* text_ids.c */

enum text_id_kind {
	TEXT_ID_PROVEN,  /* a link, a label or its own form vouches for it */
	TEXT_ID_DAMAGED, /* it is called an identifier, and is not one */
	TEXT_ID_BARE, /* shaped like an arXiv id, but it could be any number */
	TEXT_ID_LINK, /* a link that leads to no identifier */
};

/* A pass over some text.  Set rest, zero the others, and call text_ids_next. */
struct text_ids {
	struct str rest;
	int label; /* what the last words said that the next one is */

	/* What was found last. */
	enum text_id_kind kind;
	struct str span; /* where it lies in the text */
	struct buf word; /* without markup and line breaks, for alias_parse */
	bool sound;      /* alias is set; otherwise error is */
	struct alias alias;
	struct error error;
};

/* False at the end of the text, when it also frees what the pass took. */
bool text_ids_next(struct text_ids *ids);

/* Whether any identifier in text is proven or damaged. */
bool text_has_id(struct str text);

size_t text_digits(struct str text);

/* Counts the words that have a letter or a digit. */
size_t text_words(struct str text);

/* Counts words such as "we" and "is", which sentences have and few titles do.
 */
size_t text_sentence_words(struct str text);

/* Whether text has the outline of a new arXiv id, as 704.001 and 2502,04063. */
bool text_is_id_shaped(struct str text);

/* Whether text, valid or not, says that it is the id of a paper on arXiv. */
bool text_claims_arxiv(struct str text);

bool text_is_link(struct str text);

/* Appends the first words of text, to stand for an entry that has no key. */
#define OPENING_BYTES 60
void text_add_opening(struct buf *out, struct str text);

/* Removes words from *text until one holds a year, and returns that, or 0. */
unsigned text_next_year(struct str *text);

/* The first max bytes of s, or all of it. */
static inline struct str
str_limit(struct str s, size_t max)
{
	return str_head(s, s.len < max ? s.len : max);
}

static inline bool
text_has(struct str text, const char *part)
{
	return str_find_ci(text, part) < text.len;
}

/* Whether text holds, in either case, any of the parts that bars separate. */
bool text_has_any(struct str text, const char *parts);

/* Which of some lists of words, separated by spaces, has word.  0 if none. */
unsigned list_find(const char *const *lists, size_t count, struct str word);
#define LIST_FIND(lists, word) list_find(lists, COUNT(lists), word)

/* fields.c */

/* What a field or a column is for. */
enum role {
	ROLE_NONE,

	/* The whole value is one identifier. */
	ROLE_ARXIV,
	ROLE_DOI,
	ROLE_NUMBER,
	ROLE_ALIAS,  /* of any kind */
	ROLE_EPRINT, /* of some archive, which need not be arXiv */

	/* Identifiers may stand among other words. */
	ROLE_LINK,
	ROLE_JOURNAL, /* where it was published */
	ROLE_PUBLISHER,
	ROLE_VOLUME,
	ROLE_ISSUE,
	ROLE_PAGES,
	ROLE_ARTICLE_NUMBER,
	ROLE_WHERE, /* any other word on where it is to be found */
	ROLE_NOTE,  /* which may speak of other papers too */

	/* A field of no standard: it counts only if all of it is an alias. */
	ROLE_OTHER,

	/* These describe the paper, and give no identifier. */
	ROLE_TITLE,
	ROLE_SUBTITLE,
	ROLE_AUTHORS, /* as BibTeX lists them; each value adds to the list */
	ROLE_EDITORS,
	ROLE_YEAR,
	ROLE_TYPE,    /* in the words of BibTeX, RIS, CSL or Zotero */
	ROLE_IGNORED, /* pithignore */
	ROLE_KEY,
	ROLE_COUNT
};

static inline bool
role_names_people(enum role role)
{
	return role == ROLE_AUTHORS || role == ROLE_EDITORS;
}

/* The kinds of identifier that fields give.  An entry uses the first it has. */
enum rank {
	RANK_MANGLED, /* a damaged id where an arXiv id belongs */
	RANK_ARXIV,
	RANK_ARXIV_BARE, /* in a volume, say; counts if the venue is arXiv */
	RANK_NUMBER,
	RANK_ARXIV_NOTED, /* in a note */
	RANK_ARXIV_DAMAGED,
	RANK_DOI,
	RANK_DOI_LINKED, /* in a link, and not in the DOI field */
	RANK_DAMAGED,
	RANK_OTHER, /* in a field of no standard */
	RANK_COUNT
};

struct field_id {
	struct buf text;    /* as written; empty if the entry has none */
	struct buf rival;   /* another paper's identifier of the same rank */
	struct buf field;   /* the name of the field that gave text */
	enum role role;     /* of that field */
	struct error error; /* its status is STATUS_OK if alias is set */
	struct alias alias;
};

/* An entry being put together.  Zeroed, it is ready for fields_start. */
struct fields {
	unsigned long line;
	struct buf values[ROLE_COUNT]; /* the title, the volume and so on */
	struct buf ids;                /* as in a reference */
	unsigned year;
	struct buf opening; /* stands for an entry with no key or title */
	struct str name;    /* of the field at hand */
	struct buf value;
	bool venue_is_arxiv;
	bool published; /* it has a journal or a DOI that is not arXiv's */
	bool has_link;
	bool links_to_paper; /* going by the words in the address */
	struct field_id ids_by_rank[RANK_COUNT];
};

/* The role of a BibTeX field or CSL variable. */
enum role role_of_field(struct str name);

/* Whether a field of this name, such as "abstract", may cite other works. */
bool field_is_foreign(struct str name);

/* Whether an alias could be an ordinary word or key, as it has no "pith:". */
bool alias_needs_label(const struct alias *alias);

/* Forgets the last entry.  text is how the new one starts. */
void fields_start(struct fields *fields, unsigned long line, struct str text);
void fields_free(struct fields *fields);

/* Sets that text anew, for a format that knows it only after parsing. */
void fields_name(struct fields *fields, struct str text);

/* Gives the entry a field.  name is used in messages. */
void fields_offer(
    struct fields *fields, struct str name, enum role role, struct str value);

/* The same, but no identifier is taken from the value. */
void fields_describe(struct fields *fields, enum role role, struct str value);

/* Adds authors from one line, where commas or semicolons may separate them. */
void fields_offer_names(struct fields *fields, enum role role, struct str line);

/* Whether some field has given an identifier, sound or not. */
bool fields_have_id(const struct fields *fields);

/* A person whose name comes in parts, each with a label such as "family". */
struct person {
	enum role role; /* ROLE_AUTHORS or ROLE_EDITORS */
	struct str family, given;
};

/*
 * Accepts a value, and says so, if its label is that of a name's part.  The
 * person joins the entry when a part is repeated, or at person_end.
 */
bool person_offer(struct fields *fields, struct person *person,
    struct str label, struct str value);
void person_end(struct fields *fields, struct person *person);

/* These fill in entry. */
void fields_finish(struct fields *fields, struct reference *entry);
void fields_fail(
    struct fields *fields, struct reference *entry, const char *why);

/* Fails the entry if it took more than LIMIT_ENTRY_BYTES, and says so. */
bool fields_fail_large(
    struct fields *fields, struct reference *entry, size_t size);

/* table.c and table_shape.c */

/* Cells past this many are read over, and not kept. */
#define CSV_CELLS 512

/* The separator of a table that has one column. */
#define SEPARATOR_NONE '\n'

struct csv_row {
	struct str text; /* without its line end */
	size_t size;     /* with it */
	size_t count;
	size_t filled;               /* cells that are not empty */
	size_t extent;               /* cells up to the last of those */
	struct str cells[CSV_CELLS]; /* trimmed; inner quotes still doubled */
};

/* Reads the first row.  A comment or a Markdown rule is one with no cells. */
void csv_row_read(struct str text, char separator, struct csv_row *row);

/* Whether the row's first comma or semicolon is set as in a sentence. */
bool csv_row_is_spaced(const struct csv_row *row, char separator);

enum csv_content {
	CONTENT_OTHER,
	CONTENT_DAMAGED, /* what is left of an arXiv id */
	CONTENT_IDENTIFIER,
};

enum csv_content csv_cell_classify(struct str cell);

/* Whether line is a comment or code fence.  A header may start "#," too. */
bool csv_row_is_comment(struct str line);

struct csv_columns {
	char separator;
	struct buf header; /* empty if there is none */
	size_t width;      /* the cells that a row should have */
	bool markdown;     /* rows start with a bar, and no column was chosen */
	bool has_titles;
	enum role roles[CSV_CELLS];   /* of columns that give identifiers */
	enum role details[CSV_CELLS]; /* of those that describe the work */
};

/*
 * Decides whether a sample is the start of a table, and if so fills in columns,
 * which is zeroed, and sets *start to where the data begins.  column is the
 * user's choice, or is absent.  If it is a table but no column can be used, err
 * says so and lists them; otherwise err is left alone.
 */
bool table_recognise(struct csv_columns *columns, struct window sample,
    struct str column, size_t *start, struct error *err);

/* byline.c */

/* The list of authors that a reference in running text starts with. */
struct byline {
	size_t len;         /* of the names; 0 if the text starts with none */
	size_t dated_len;   /* with the year, if one follows them; else len */
	bool dated;         /* a year does follow them */
	unsigned people;    /* 0 for an organisation, or a ditto */
	bool initials;      /* some name has them */
	bool surname_first; /* as in "Ash, Ann" */
	bool ditto;         /* a dash stands for the authors of the last item */
	bool certain;       /* no title or venue would read so */
};

struct byline byline_read(struct str text);

/* pages.c */

/*
 * If text has pages or line numbers, appends it to out without the page
 * numbers, running heads and line numbers, and returns true.  lines then holds
 * a uint32_t for each line of out: the line of text that it was, from 0.
 */
bool pages_clean(struct str text, struct buf *out, struct buf *lines);

/* markup.c */

/* A heading is shorter than this. */
#define HEADING_BYTES 80

/* How a block starts, which says how likely it is to be a reference. */
enum mark {
	MARK_NONE,     /* a paragraph */
	MARK_HEADING,  /* "# " */
	MARK_BULLET,   /* "- ", "12. ", \item, <li> */
	MARK_ROW,      /* "| ", <tr> */
	MARK_CITATION, /* "[12] ", \bibitem, <record> */
};

struct marker {
	enum mark mark;
	size_t len;      /* of the marker itself */
	unsigned number; /* of an item, or 0 */
	struct str key;  /* of a \bibitem */
	/* What ends the block, if line ends do not: "\\end{" or "</li". */
	const char *closer;
};

/* The marker that a line starts with, after any indentation. */
struct marker marker_read(struct str line);

/* Whether the command or tag that rest starts with ends a block marked own. */
bool markup_starts_block(struct marker own, struct str rest, bool starts_line);

/* Removes a short group such as [Ada et~al.(2020)], and returns its inside. */
struct str group_take(struct str *s, char opener, char closer);

/*
 * From TeX's bitmap fonts, pdftotext gives quotes, dashes and ligatures as
 * control characters.  This is the text that c stands for, or NULL.
 */
const char *glyph_spelling(char c);

bool text_is_bibliography_heading(struct str line);

/* Appends text without its markup.  A line end marks each boundary in it. */
void markup_remove(struct buf *out, struct str text);

/* The same for *s as far as end, or past it if a tag holds that place. */
void markup_move(struct buf *words, struct str *s, const char *end);

/* block.c and prose.c */

/* Whether a table has a column of comments, and none of titles. */
bool header_has_comments(struct str header);

/* Whether a cell has a Markdown link whose words are enough for a title. */
bool cell_has_caption(struct str cell);

/* The part of a file that a block is in. */
enum zone {
	ZONE_NOTES,       /* the file has no heading such as "References" */
	ZONE_LIST,        /* no such heading, but most blocks are references */
	ZONE_BODY,        /* it has one, and the block is not under it */
	ZONE_BIBLIOGRAPHY /* the block is under it */
};

/* Where a block stands in its file. */
struct context {
	enum zone zone;
	bool references; /* group its identifiers, and give its words too */
	bool ids_only; /* it is code, a header or stray text, so no reference */
	bool typeset;  /* the text was set in pages, as a PDF's is */
	bool is_heading; /* of an appendix or the like, in plain text */
	bool bare_cells; /* in a table with a column of ids, which need no label
			  */
	bool
	    commented; /* in one with a column of comments and none of titles */
};

/* A zeroed block has no entries. */
struct block {
	struct context context;
	struct buf found;    /* the identifiers, as struct found */
	size_t count, given; /* of the entries that it makes */
	bool has_bare;       /* a number was passed over that could be an id */
	bool grouped;        /* it is one reference, whatever its identifiers */
	bool is_mention, is_private, has_link; /* as in a reference */
	bool cites; /* it reads as a citation, with authors at its head */
	bool cites_surely; /* with initials or several names, unlike "Call Dr.
			      Ash." */
	bool in_list; /* the block before was a reference, or their heading */
	bool after_heading;           /* no item has come since that heading */
	enum mark list_mark;          /* of the last reference in that list */
	unsigned list_number, number; /* the same, and this block's own */
	enum mark mark;
	unsigned long line;
	struct buf key;
	struct buf spellings; /* of the identifiers */
	struct buf words;     /* all the rest, without layout */
	struct buf ids, text; /* of the entry last given */
	struct buf authors;   /* of the last reference that named its own */
};

/* Takes in text that starts on that line.  Nothing is borrowed from it. */
void block_start(struct block *block, struct str text, unsigned long line,
    struct context context);

/* False when it has no more entries. */
bool block_next(struct block *block, struct reference *entry);

void block_free(struct block *block);

struct prose {
	bool begun;
	enum zone zone;
	bool typeset;         /* the text had pages or line numbers */
	bool fenced;          /* within a block of code in Markdown */
	const char *unheaded; /* where a bibliography starts with no heading */
	size_t heading_level; /* of the bibliography's, in Markdown */
	struct buf lines;     /* from pages_clean */
	unsigned long first_line; /* of the text that it was given */
};

/* The line of the file that a line of typeset text was, before cleaning. */
unsigned long prose_source_line(const struct prose *prose, unsigned long line);

/* bibtex.c */

/* One attempt to read one item.  Set rest, and zero what is not wanted. */
struct bibtex_parser {
	struct str rest;
	const struct strmap *macros; /* by lower-case name */
	bool suspect; /* the start of an entry ends any open value */

	struct str type, key;
	char closer;
	bool closed; /* the closer has been read */
	size_t expanded;
	const char *fault; /* set by whatever fails */

	/* The last field. */
	struct str lead;  /* from the end of the value before it to its name */
	struct str field; /* its name */
	struct str written; /* its value, with delimiters */
	struct buf value;   /* joined, and with abbreviations expanded */

	/* A bit for each bib_field that the entry has, or must not be given. */
	unsigned taken;
};

/* Reads "@misc{".  False, with only type set, if it is not that. */
bool bibtex_head_take(struct bibtex_parser *p);
void bibtex_key_take(struct bibtex_parser *p);

/* Reads the next field.  False at the closer, or at a fault. */
bool bibtex_field_next(struct bibtex_parser *p);

/* Whether text starts as a BibTeX item does, as in "@misc{". */
bool bibtex_opens(struct str text);

/* Whether it goes on with a key and a field, as CSS and "@name (" do not. */
bool bibtex_opens_clearly(struct str text);

struct bibtex;
void bibtex_free(struct bibtex *bibtex);

/* reader.c, and the formats */

struct reflist;

/* Reads a file's next entry.  False when the text that has come is used up. */
typedef bool format_next(struct reflist *r, struct reference *entry);

format_next list_next, table_next, bibtex_next, tagged_next, yaml_next,
    csl_next, prose_next;

/* One file, being read. */
struct reflist {
	struct reader_options options;
	struct text_feed feed;
	format_next *next; /* NULL until the format is recognised */
	struct fields fields;
	/* Running text, or stray text in another format.  It is given first. */
	struct block block;

	/* What each format keeps from one entry to the next. */
	struct prose prose;
	struct csv_columns columns;
	struct bibtex *bibtex; /* NULL until a BibTeX item is met */
	struct csl {
		size_t arrays;  /* open around the items */
		size_t wrapped; /* how deep in objects those arrays lie */
		bool seen_object;
	} csl;
	const struct tag_set *tags;
	bool type_first; /* the last tagged record began with its type */
	bool marked;     /* a list starts with LIST_MARK */
	bool no_aliases; /* no line is an alias, but no other format fits */
	bool bare_cells; /* the last table had a column of ids */
	bool commented;  /* it had one of comments, and none of titles */

	bool references;  /* the mode is READER_REFERENCES */
	bool has_content; /* it must give an entry, or fail */
};

/*
 * Reads text that lies outside a format's entries as running text, so that no
 * identifier in it is lost.  Says whether entry was filled in.
 */
bool stray_text_read(struct reflist *r, struct str text, unsigned long line,
    struct reference *entry);

/* Reads the BibTeX item at the feed's next byte.  False if it is no entry. */
bool bibtex_item_read(struct reflist *r, struct reference *entry);

/* labelled.c */

/* The tagged format that the first line of text is a sure sign of, or NULL. */
const struct tag_set *tag_set_find(struct str text);

bool yaml_is_bibliography(struct str text);

/*
 * Reads a block of XML or TeX whose markup names its fields.  False if it does
 * not name enough of them.
 */
bool labelled_read(struct reflist *r, struct str text, struct reference *entry);

#endif
