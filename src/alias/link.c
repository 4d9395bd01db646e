/* Finds the identifier in a link.  Links are read, never visited. */

#include "alias/private.h"
#include "base/scan.h"
#include "base/text.h"

struct link_parts {
	struct str host;
	struct str path; /* without its first slash */
	struct str query;
};

/* Narrows *path to the identifier in it, or returns false. */
typedef bool path_reader(struct str *path);

static const char *const arxiv_views[] = { "abs", "bibtex", "dvi", "e-print",
	"format", "html", "overview", "paper", "papers", "pdf", "ps",
	"resources", "src", "tb" };

/* What a publisher puts after a DOI, as a folder or as a file's type. */
static const char *const publisher_views[] = { "abs", "abstract", "citedby",
	"download", "epdf", "epub", "figures", "full", "full-text", "fulltext",
	"htm", "html", "media", "meta", "metrics", "pdf", "pdfdirect",
	"references", "summary", "suppinfo", "suppl_file", "svg", "tables",
	"xml" };

static const char *const registry_files[] = { "/bundle.json", "/state.json",
	"/integrity.json", "/claims.json", "/graph.json", "/events.json",
	".json" };

/* Parameters in which a proxy, a login or a redirect names its destination. */
static const char *const destination_names[] = { "dest", "destination", "q",
	"qurl", "target", "u", "uri", "url" };

static bool
take_any_suffix(struct str *s, const char *const *list, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (scan_suffix(s, list[i]))
			return true;
	return false;
}

static bool
path_whole(struct str *path)
{
	return path->len > 0;
}

/*
 * For a site whose paths look like DOIs but are not, such as ACM's downloads.
 */
static bool
path_none(struct str *path)
{
	(void)path;
	return false;
}

/* abs/ID, ftp/arxiv/papers/YYMM/ID, or just ID. */
static bool
path_arxiv(struct str *path)
{
	struct str rest = *path;

	if (str_take_ci(path, "ftp/arxiv/papers/"))
		str_cut(path, '/');
	else if (scan_is_listed(
		     str_cut(&rest, '/'), arxiv_views, COUNT(arxiv_views)))
		*path = rest;
	else
		return arxiv_id_is_attempted(*path);
	return path->len > 0;
}

static bool
path_papers(struct str *path)
{
	return str_take_ci(path, "papers/") && path->len > 0;
}

/* These DOIs end in digits; the site adds a version and a view: v2.full. */
static bool
path_biorxiv(struct str *path)
{
	struct str rest;

	while (path->len > 0 && !doi_starts(*path))
		str_cut(path, '/');
	rest = *path;
	str_cut(&rest, '/');
	if (scan_while(&rest, "0123456789.").len == 0)
		return false;
	path->len -= rest.len;
	return rest.len == 0 || rest.ptr[-1] == '.' ||
	    scan_is_in(rest.ptr[0], "v/");
}

/* Whether s starts with a DOI that no mere path would resemble. */
static bool
starts_publisher_doi(struct str s)
{
	return doi_starts(s) && doi_prefix_length(s) >= strlen("10.1000");
}

/* A DOI anywhere in the path, less a view such as /full or .pdf after it. */
static bool
path_publisher(struct str *path)
{
	struct str rest;

	while (path->len > 0 && !starts_publisher_doi(*path))
		str_cut(path, '/');
	path->len = str_find_ci(*path, ";jsessionid");
	rest = *path;
	str_cut(&rest, '/');
	for (str_cut(&rest, '/'); rest.len > 0; str_cut(&rest, '/')) {
		struct str folder = rest;

		if (scan_is_listed(scan_until(&folder, "/."), publisher_views,
			COUNT(publisher_views))) {
			path->len -= rest.len;
			break;
		}
	}
	scan_suffix(path, "/");
	for (size_t i = 0; i < COUNT(publisher_views); i++) {
		rest = *path;
		if (scan_suffix(&rest, publisher_views[i]) &&
		    scan_suffix(&rest, "."))
			*path = rest;
	}
	return doi_starts(*path);
}

/* Here the DOI is followed by the site's own number for the article. */
static bool
path_oxford(struct str *path)
{
	struct str rest;

	if (!path_publisher(path))
		return false;
	rest = *path;
	str_cut(&rest, '/');
	for (str_cut(&rest, '/'); rest.len > 0; str_cut(&rest, '/')) {
		struct str folder = rest;

		if (scan_digits(&folder).len >= 6 &&
		    (folder.len == 0 || folder.ptr[0] == '/')) {
			path->len -= rest.len + 1;
			break;
		}
	}
	return true;
}

/* arxiv/ID or arXiv:ID. */
static bool
path_labelled(struct str *path)
{
	return (str_take_ci(path, "arxiv/") || str_take_ci(path, "arxiv:")) &&
	    path->len > 0;
}

static bool
path_registry(struct str *path)
{
	str_take_ci(path, ".well-known/");
	if (!str_take_ci(path, "pith/") &&
	    !str_take_ci(path, "api/pith-number/") &&
	    !str_take_ci(path, "paper/") && !str_take_ci(path, "p/"))
		return false;
	if (!take_any_suffix(path, registry_files, COUNT(registry_files)) &&
	    !doi_starts(*path))
		scan_suffix(path, "/");
	return path->len > 0;
}

/* A mirror has the registry's paths under any folder, even one named pith. */
static bool
path_mirror(struct str *path)
{
	struct str rest = *path;
	bool found = false;

	while (rest.len > 0 && !doi_starts(rest)) {
		struct str folder = str_cut(&rest, '/');

		if (str_is(folder, "pith") || str_is(folder, "pith-number")) {
			*path = rest;
			found = true;
		}
	}
	if (!found)
		return false;
	if (take_any_suffix(path, registry_files, COUNT(registry_files)))
		return path->len > 0;
	scan_suffix(path, "/");
	return path->len == NUMBER_LENGTH;
}

/* Each domain stands for its subdomains too. */
static const struct site {
	const char *domain;
	path_reader *read;
	enum label label;
} sites[] = {
	{ "arxiv.org", path_arxiv, LABEL_ARXIV },
	{ "ar5iv.org", path_arxiv, LABEL_ARXIV },
	{ "alphaxiv.org", path_arxiv, LABEL_ARXIV },
	{ "xxx.lanl.gov", path_arxiv, LABEL_ARXIV },
	{ "huggingface.co", path_papers, LABEL_ARXIV },
	{ "hf.co", path_papers, LABEL_ARXIV },
	{ "arxiv-vanity.com", path_papers, LABEL_ARXIV },
	{ "papers.cool", path_labelled, LABEL_ARXIV },
	{ "scirate.com", path_labelled, LABEL_ARXIV },
	{ "semanticscholar.org", path_labelled, LABEL_ARXIV },
	{ "doi.org", path_whole, LABEL_DOI },
	{ "academic.oup.com", path_oxford, LABEL_DOI },
	{ "delivery.acm.org", path_none, LABEL_DOI },
	{ "biorxiv.org", path_biorxiv, LABEL_DOI },
	{ "medrxiv.org", path_biorxiv, LABEL_DOI },
	{ "pith.science", path_registry, LABEL_REGISTRY },
};

/* Whether s starts with domain, whose dots a proxy may have made hyphens. */
static bool
take_proxied(struct str *s, const char *domain)
{
	for (; *domain != '\0'; domain++)
		if (!scan_byte(s, *domain) &&
		    !(*domain == '.' && scan_byte(s, '-')))
			return false;
	return s->len > 0 && scan_is_in(s->ptr[0], ".-");
}

/* Whether host is in domain, or is a name for it at a proxy's own domain. */
static bool
host_fits(struct str host, const char *domain)
{
	struct str rest = host;

	if (scan_suffix(&rest, domain) &&
	    (rest.len == 0 || str_ends_ci(rest, ".")))
		return true;
	while (host.len > 0) {
		rest = host;
		if (take_proxied(&rest, domain)) {
			str_cut(&rest, '.');
			return str_find_byte(rest, '.') < rest.len;
		}
		scan_until(&host, ".-");
		scan_while(&host, ".-");
	}
	return false;
}

static const struct site *
site_find(struct str host)
{
	for (size_t i = 0; i < COUNT(sites); i++)
		if (host_fits(host, sites[i].domain))
			return &sites[i];
	return NULL;
}

static bool
take_scheme(struct str *s)
{
	struct str rest = *s;

	if (scan_letters(&rest, "").len > 0 && !scan_byte(&rest, ':'))
		return false;
	if (!str_take_ci(&rest, "//"))
		return false;
	*s = rest;
	return true;
}

static struct link_parts
link_split(struct str s)
{
	struct link_parts link;

	take_scheme(&s);

	/* The check character of a SICI may be '#', which nobody encodes. */
	if (!str_ends_ci(s, ";2-#"))
		s = scan_until(&s, "#");
	link.path = str_cut(&s, '?');
	link.query = s;
	link.host = str_cut(&link.path, '/');
	if (str_find_byte(link.host, '@') < link.host.len)
		str_cut(&link.host, '@');
	link.host = scan_until(&link.host, ":");
	scan_suffix(&link.host, ".");
	return link;
}

bool
link_is(struct str s)
{
	struct str rest = s, host;

	if (take_scheme(&rest))
		return true;
	host = scan_letters(&rest, "0123456789.-");
	if (scan_byte(&rest, ':'))
		scan_digits(&rest);
	return rest.len > 0 && scan_is_in(rest.ptr[0], "/?") &&
	    str_find_byte(host, '.') < host.len &&
	    ascii_is_alpha(host.ptr[host.len - 1]) &&
	    !arxiv_id_is_attempted(s) && doi_prefix_length(s) == 0;
}

bool
link_is_registry(struct str s)
{
	const struct site *site = site_find(link_split(s).host);

	return site != NULL && site->label == LABEL_REGISTRY;
}

/* https/HOST/PATH, or web/DATE/https://HOST/PATH. */
static bool
unwrap_path(struct str path, struct buf *out)
{
	for (; path.len > 0; str_cut(&path, '/')) {
		struct str rest = path;

		if (site_find(scan_until(&rest, "/:")) != NULL) {
			buf_add(out, STR("//"));
			buf_add(out, path);
			return true;
		}
	}
	return false;
}

/* Whether a known host stands in the path, as a proxy or an archive has it. */
static bool
leads_to_site(struct str path)
{
	struct buf inner = { 0 };
	bool found = unwrap_path(path, &inner);

	buf_free(&inner);
	return found;
}

static enum status
find_identifier(
    struct str host, struct str *path, enum label *label, struct error *err)
{
	const struct site *site = site_find(host);
	struct str whole = *path;

	if (site != NULL) {
		*label = site->label;
		if (site->read(path))
			return STATUS_OK;
		if (*label == LABEL_REGISTRY &&
		    str_starts_ci(whole, "citations/"))
			return error_set(err, STATUS_INVALID,
			    "the link is to a citation in the registry, and names no paper; open it, and give that paper's arXiv id or Pith Number");
		return error_set(err, STATUS_INVALID,
		    "the link holds no %s; give a link to one paper",
		    *label == LABEL_ARXIV     ? "arXiv id"
			: *label == LABEL_DOI ? "DOI"
					      : "Pith Number or arXiv id");
	}
	*label = LABEL_REGISTRY;
	if (path_mirror(path))
		return STATUS_OK;
	*path = whole;
	*label = LABEL_DOI;
	if (!leads_to_site(whole) && path_publisher(path))
		return STATUS_OK;
	if (host.len == 0)
		return error_set(err, STATUS_INVALID,
		    "the link has no host, and is not a path in a mirror");
	return error_set(err, STATUS_INVALID,
	    "unknown host %.*s; give the paper's bare arXiv id, DOI or Pith Number",
	    STR_ARG(host));
}

enum status
link_read(struct str s, bool decode, struct buf *out, enum label *label,
    struct error *err)
{
	struct link_parts link = link_split(s);
	struct buf decoded = { 0 };
	enum status status;

	if (decode) {
		text_add_unpercent(&decoded, link.path);
		link.path = buf_str(&decoded);
	}
	scan_while(&link.path, "/");
	status = find_identifier(link.host, &link.path, label, err);
	if (status == STATUS_OK)
		buf_add(out, link.path);
	buf_free(&decoded);
	return status;
}

/*
 * Reads login?url=LINK, or article?id=DOI.  If two parameters name different
 * destinations, neither is used.
 */
static bool
unwrap_query(struct str query, struct buf *out)
{
	size_t destinations = 0;

	while (query.len > 0) {
		struct str value = str_cut(&query, '&');
		struct str name = str_cut(&value, '=');
		size_t start = out->len;
		bool destination = scan_is_listed(
		    name, destination_names, COUNT(destination_names));

		if (!destination && !str_is_ci(name, "id") &&
		    !str_is_ci(name, "doi"))
			continue;
		if (str_find(value, STR("://")) < value.len)
			buf_add(out, value);
		else
			text_add_unpercent(out, value);
		value = str_skip(buf_str(out), start);
		if (destination ? link_is(value) : starts_publisher_doi(value))
			destinations++;
		else
			out->len = start;
	}
	return destinations == 1;
}

/* abs/,DanaInfo=HOST,SSL+ID, as some VPN gateways write it. */
static bool
unwrap_gateway(struct str path, struct buf *out)
{
	struct str before = scan_count(&path, str_find_ci(path, ",danainfo="));

	if (!str_take_ci(&path, ",danainfo="))
		return false;
	buf_add(out, STR("//"));
	buf_add(out, scan_until(&path, ",+"));
	buf_add_byte(out, '/');
	buf_add(out, before);
	str_cut(&path, '+');
	buf_add(out, path);
	return true;
}

bool
link_unwrap(struct str s, struct buf *out)
{
	struct link_parts link = link_split(s);

	return unwrap_gateway(link.path, out) || unwrap_path(link.path, out) ||
	    unwrap_query(link.query, out);
}
