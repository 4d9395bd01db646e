/* Compressing stored documents with zstd and a fixed dictionary. */

#include <pthread.h>
#include <stdlib.h>
#include <zstd.h>

#include "base/limits.h"
#include "cache/private.h"

#define LEVEL 1
/* zstd copies its hash table for each document, so a small table is quicker. */
#define HASH_LOG 11

/*
 * The words that bundles share, which halve a stored one.  They are part of the
 * cache's format: change one byte and no stored document can be read.
 */
#define FINGERPRINT \
	"\"public_key_fingerprint\":\"8d4b5ee74e4693bcd1df2446408b0d54\""
#define KEY_ID "\"key_id\":\"pith-v1-2026-05\""
#define BUILDER "\"builder_version\":\"pith-number-builder-2026-05-17-v1\""
#define EMPTY                  \
	"\"snapshot_sha256\":" \
	"\"258153158e38e3291e3d48162225fcdb2d5a3ed65a07baac614ab91432fd4f57\""

static const char dictionary[] =
    "\"state\":{\"state_type\":\"pith_open_graph_state\","
    "\"state_version\":\"1.0\",\"merge_version\":\"pith-open-graph-merge-v1\","
    "\"event_count\":2,\"valid_event_count\":2,\"invalid_event_count\":0,"
    "\"equivocation_count\":0,\"current\":{\"canonical_record\":{"
    "\"metadata\":{\"abstract_canon_sha256\":\"}],\"graph_snapshots\":[{"
    "\"event_id\":\"sha256:\"verdict_id\":null}}],\"author_attestations\":[],"
    "\"timestamp_anchors\":[],\"storage_attestations\":[],"
    "\"citation_signatures\":[],\"replication_records\":[],\"corrections\":[],"
    "\"mirror_hints\":[],\"record_created\":{"
    "\"event_id\":\"\"equivocations\":[],\"invalid_events\":[],"
    "\"applied_event_ids\":[\"\"],\"state_sha256\":\"\"},"
    "\"bundle_signature\":{\"signed_message\":\"bundle_sha256_bytes\","
    "\"bundle_sha256\":\"{\"bundle_type\":\"pith_open_graph_bundle\","
    "\"bundle_version\":\"1.0\",\"pith_number\":\"pith:20\","
    "\"short_pith_number\":\"pith:\",\"canonical_record\":{\"source\":{"
    "\"id\":\"\",\"kind\":\"arxiv\",\"version\":1},\"metadata\":{"
    "\"license\":\"http://arxiv.org/licenses/nonexclusive-distrib/1.0/\","
    "\"primary_cat\":\"http://creativecommons.org/licenses/by/4.0/\","
    "\"submitted_at\":\"20Z\",\"cross_cats_sorted\":[],"
    "\"title_canon_sha256\":\"\"},\"schema_version\":\"1.0\"},"
    "\"canonical_sha256\":\"\"source_aliases\":[{\"alias_kind\":\"arxiv\","
    "\"alias_value\":\"\",\"created_at\":\"2026-Z\"},{"
    "\"alias_kind\":\"arxiv_version\"},{\"alias_kind\":\"doi\","
    "\"alias_value\":\"10.48550/arxiv.\"},{\"alias_kind\":\"pith_short_12\"}],"
    "\"events\":[{\"event_type\":\"record_created\","
    "\"subject_pith_number\":\"\",\"target\":\"record\",\"payload\":{"
    "\"receipt\":{\"kind\":\"pith_receipt\"," KEY_ID
    ",\"algorithm\":\"ed25519\",\"signed_at\":\"2026-Z\","
    "\"signature_b64\":\"==\",\"signed_message\":\"canonical_sha256_"
    "bytes\"," BUILDER
    ",\"receipt_version\":\"0.3\",\"last_reissued_at\":\"Z\","
    "\"signature_status\":\"signed_v1\",\"first_computed_at\":"
    "\"Z\"," FINGERPRINT
    "},\"source_kind\":\"arxiv\",\"source_id\":\"\",\"source_version\":1,"
    "\"attestation_state\":\"computed\"},\"signer\":{"
    "\"signer_id\":\"pith.science\",\"signer_type\":\"pith_registry\"," KEY_ID
    "," FINGERPRINT
    "},\"created_at\":\"Z\",\"supersedes\":[],\"prev_event\":null,"
    "\"signature\":{\"signature_status\":\"signed_v1\","
    "\"algorithm\":\"ed25519\"," KEY_ID "," FINGERPRINT
    ",\"signature_b64\":\"==\","
    "\"signed_message\":\"open_graph_event_sha256_bytes\","
    "\"signed_at\":\"Z\"},\"content_sha256\":\"\",\"schema_version\":\"1.0\","
    "\"event_id\":\"sha256:\"},{\"event_type\":\"graph_snapshot\","
    "\"target\":\"graph\",\"payload\":{\"graph_snapshot\":{\"paper\":{"
    "\"title\":\"\",\"headline\":\"\",\"cross_cats\":[],\"authors_text\":\"\","
    "\"abstract_excerpt\":\"\"},\"claims\":{\"count\":0,\"items\":[]," EMPTY
    "},\"verdict\":{\"id\":null,\"model_set\":{},\"created_at\":null,"
    "\"strongest_claim\":\"\",\"one_line_summary\":\"\","
    "\"pipeline_version\":null,\"weakest_assumption\":\"\","
    "\"pith_extraction_headline\":\"\"},\"integrity\":{\"clean\":true,"
    "\"summary\":{\"advisory\":0,\"critical\":0,\"by_detector\":{},"
    "\"informational\":0},\"endpoint\":\"/pith//integrity.json\","
    "\"findings\":[],\"available\":true,\"detectors_run\":[],"
    "\"snapshot_sha256\":"
    "\"c28c3603d3b5d939e8dc4c7e95fa8dfce3d595e45f758748cecf8e644a296938\"},"
    "\"references\":{\"count\":0,\"sample\":[],\"resolved_work\":0,"
    "\"internal_anchors\":0},\"formal_canon\":{\"evidence_count\":0,"
    "\"author_claims\":{\"count\":0,\"strong_count\":0,\"}],"
    "\"timestamp_proofs\":[],\"mirror_hints\":[{\"mirror_type\":\"https\","
    "\"name\":\"Pith Resolver\",\"base_url\":\"https://pith.science\","
    "\"bundle_url\":\"https://pith.science/pith//bundle.json\","
    "\"state_url\":\"/state.json\","
    "\"well_known_bundle_url\":\"https://pith.science/.well-known/pith/\","
    "\"status\":\"primary\"}],\"public_keys\":[{" KEY_ID
    ",\"algorithm\":\"ed25519\",\"format\":\"raw\","
    "\"public_key_b64\":\"stVStoiQhXFxp4s2pdzPNoqVNBMojDU/fJ2db5S3CbM=\","
    "\"public_key_hex\":"
    "\"b2d552b68890857171a78b36a5dccf368a953413288c353f7c9d9d6f94b709b3\","
    "\"fingerprint_sha256_b32_first128bits\":\"RVFV5Z2OI2J3ZUO7ERDEBCYNKS\","
    "\"fingerprint_sha256_hex\":\"\",\"rotates_at\":null,"
    "\"url\":\"https://pith.science/pith-signing-key.json\",\"notes\":\"\","
    "\"built_at\":\"Z\",\"links\":{\"resolver\":\"\",\"bundle\":\"\","
    "\"well_known_bundle\":\"";

/* Each thread keeps its own, since they are costly to make. */
struct contexts {
	ZSTD_CCtx *compress;
	ZSTD_DCtx *undo;
};

static pthread_key_t contexts_key;

static void
contexts_free(void *arg)
{
	struct contexts *c = arg;

	ZSTD_freeCCtx(c->compress);
	ZSTD_freeDCtx(c->undo);
	free(c);
}

static void
key_make(void)
{
	if (pthread_key_create(&contexts_key, contexts_free) != 0)
		alloc_fail();
}

static struct contexts *
contexts_get(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct contexts *c;

	pthread_once(&once, key_make);
	if ((c = pthread_getspecific(contexts_key)) == NULL &&
	    pthread_setspecific(contexts_key, c = xcalloc(1, sizeof(*c))) != 0)
		alloc_fail();
	return c;
}

/* With these arguments, zstd can fail only for want of memory. */
static size_t
checked(size_t result)
{
	if (ZSTD_isError(result))
		alloc_fail();
	return result;
}

void
compress_add(struct buf *out, struct str document)
{
	struct contexts *c = contexts_get();
	size_t room = ZSTD_compressBound(document.len);
	struct buf compressed = { 0 };

	if (c->compress == NULL) {
		if ((c->compress = ZSTD_createCCtx()) == NULL)
			alloc_fail();
		ZSTD_CCtx_setParameter(
		    c->compress, ZSTD_c_compressionLevel, LEVEL);
		ZSTD_CCtx_setParameter(c->compress, ZSTD_c_hashLog, HASH_LOG);
		checked(ZSTD_CCtx_loadDictionary(
		    c->compress, dictionary, sizeof(dictionary) - 1));
	}
	/*
	 * Compress into scratch space first, so that out gets no more memory
	 * than the result needs.
	 */
	compressed.len = checked(ZSTD_compress2(c->compress,
	    buf_reserve(&compressed, room), room, document.ptr, document.len));
	buf_add(out, buf_str(&compressed));
	buf_free(&compressed);
}

bool
compress_undo(struct str compressed, struct buf *out)
{
	unsigned long long size =
	    ZSTD_getFrameContentSize(compressed.ptr, compressed.len);
	struct contexts *c = contexts_get();
	size_t got;

	out->len = 0;
	/*
	 * zstd's codes for an unknown size and for an error are also over the
	 * limit.
	 */
	if (size > LIMIT_DOCUMENT_BYTES)
		return false;
	if (c->undo == NULL && (c->undo = ZSTD_createDCtx()) == NULL)
		alloc_fail();
	got = ZSTD_decompress_usingDict(c->undo, buf_reserve(out, (size_t)size),
	    (size_t)size, compressed.ptr, compressed.len, dictionary,
	    sizeof(dictionary) - 1);
	if (got != size)
		return false;
	out->len = got;
	return true;
}
