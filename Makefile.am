# So that the count of tests is the last line of 'make check'.
GNUMAKEFLAGS = --no-print-directory

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src \
	$(SODIUM_CFLAGS) $(JANSSON_CFLAGS) $(LMDB_CFLAGS) $(ZSTD_CFLAGS) \
	$(NETTLE_CFLAGS) $(EXPAT_CFLAGS) $(UTF8PROC_CFLAGS) $(ZLIB_CFLAGS) \
	$(XXHASH_CFLAGS) $(CURL_CFLAGS)
AM_CFLAGS = $(PITH_CFLAGS) $(LTO_FLAGS)
LDADD = $(SODIUM_LIBS) $(JANSSON_LIBS) $(LMDB_LIBS) $(ZSTD_LIBS) \
	$(NETTLE_LIBS) $(EXPAT_LIBS) $(UTF8PROC_LIBS) $(ZLIB_LIBS)

# The program

bin_PROGRAMS = pith
pith_SOURCES = src/cli/main.c $(sources) $(headers)

# All but main(), for the unit tests and the fuzz targets to link as well.
sources = \
	src/base/alloc.c src/base/buf.c src/base/codec.c src/base/digest.c \
	src/base/error.c src/base/file.c src/base/json.c src/base/pool.c \
	src/base/str.c src/base/task.c src/base/text.c src/base/timestamp.c \
	src/alias/alias.c src/alias/arxiv_id.c src/alias/clean.c \
	src/alias/doi.c src/alias/link.c src/alias/number.c \
	src/alias/reference.c \
	src/record/bundle.c src/record/canon.c src/record/findings.c \
	src/record/keys.c src/record/merge.c src/record/record.c \
	src/record/site.c src/record/splitter.c src/record/verify.c \
	src/arxiv/oai.c src/arxiv/paper.c src/arxiv/snapshot.c src/arxiv/xml.c \
	src/tex/char.c src/tex/decode.c src/tex/parse.c src/tex/table.c \
	src/tex/write.c \
	src/match/authors.c src/match/judge.c src/match/names.c \
	src/match/passage.c src/match/title.c src/match/words.c \
	src/reflist/bibtex.c src/reflist/bibtex_insert.c src/reflist/block.c \
	src/reflist/byline.c src/reflist/convert.c src/reflist/csl.c \
	src/reflist/feed.c src/reflist/fields.c src/reflist/labelled.c \
	src/reflist/list.c src/reflist/markup.c src/reflist/pages.c \
	src/reflist/prose.c src/reflist/reader.c src/reflist/table.c \
	src/reflist/table_shape.c src/reflist/text_ids.c \
	src/cite/cite.c \
	src/net/exchange.c src/net/host.c src/net/net.c src/net/url.c \
	src/db/db.c src/db/fault.c src/db/file.c src/db/lock.c src/db/pages.c \
	src/db/sorter.c src/db/table.c \
	src/cache/cache.c src/cache/compress.c src/cache/format.c \
	src/cache/queue.c src/cache/repair.c src/cache/write.c \
	src/index/coverage.c src/index/format.c src/index/harvest.c \
	src/index/index.c src/index/load.c src/index/merge.c \
	src/index/snapshot_load.c src/index/transfer.c \
	src/search/corpus.c src/search/postings.c src/search/propose.c \
	src/search/query.c src/search/segment.c src/search/terms.c \
	src/catalog/arxiv_search.c src/catalog/catalog.c \
	src/catalog/crossref.c src/catalog/datacite.c src/catalog/inquiry.c \
	src/catalog/openalex.c src/catalog/semantic_scholar.c \
	src/resolve/binding.c src/resolve/describe.c src/resolve/download.c \
	src/resolve/fetch.c src/resolve/freshness.c src/resolve/identify.c \
	src/resolve/lookup.c src/resolve/request.c src/resolve/resolver.c \
	src/resolve/sources.c \
	src/check/checker.c src/check/fix.c src/check/problems.c \
	src/check/review.c \
	src/mirror/export.c src/mirror/folder.c src/mirror/index_file.c \
	src/mirror/manifest.c src/mirror/packfile.c src/mirror/sync.c \
	src/mirror/tree.c \
	src/cli/batch.c src/cli/card.c src/cli/cmd_cache.c src/cli/cmd_check.c \
	src/cli/cmd_cite.c src/cli/cmd_doctor.c src/cli/cmd_export.c \
	src/cli/cmd_fetch.c src/cli/cmd_import.c src/cli/cmd_index.c \
	src/cli/cmd_keys.c src/cli/cmd_list.c src/cli/cmd_resolve.c \
	src/cli/cmd_search.c src/cli/cmd_show.c src/cli/cmd_sync.c \
	src/cli/cmd_verify.c src/cli/command.c src/cli/detail.c \
	src/cli/documents.c src/cli/inputs.c src/cli/options.c \
	src/cli/output.c src/cli/progress.c src/cli/row.c src/cli/settings.c

headers = \
	src/base/alloc.h src/base/buf.h src/base/codec.h src/base/digest.h \
	src/base/error.h src/base/file.h src/base/json.h src/base/limits.h \
	src/base/pool.h src/base/scan.h src/base/str.h src/base/task.h \
	src/base/text.h src/base/timestamp.h \
	src/alias/alias.h src/alias/private.h src/alias/reference.h \
	src/record/bundle.h src/record/canon.h src/record/record.h \
	src/record/site.h src/record/verify.h \
	src/arxiv/arxiv.h \
	src/tex/private.h src/tex/tex.h \
	src/match/judge.h src/match/names.h src/match/private.h \
	src/match/words.h \
	src/reflist/private.h src/reflist/reader.h \
	src/cite/cite.h \
	src/net/exchange.h src/net/host.h src/net/net.h src/net/url.h \
	src/db/db.h src/db/private.h src/db/sorter.h \
	src/cache/cache.h src/cache/private.h src/cache/queue.h \
	src/index/harvest.h src/index/index.h src/index/links.h \
	src/index/private.h src/index/transfer.h \
	src/search/private.h src/search/search.h \
	src/catalog/catalog.h src/catalog/private.h \
	src/resolve/binding.h src/resolve/identify.h \
	src/resolve/identify_private.h src/resolve/lookup.h \
	src/resolve/private.h src/resolve/request.h src/resolve/resolver.h \
	src/resolve/sources.h \
	src/check/check.h \
	src/mirror/mirror.h src/mirror/packfile.h src/mirror/private.h \
	src/cli/batch.h src/cli/card.h src/cli/command.h src/cli/documents.h \
	src/cli/inputs.h src/cli/options.h src/cli/output.h src/cli/row.h \
	src/cli/settings.h

dist_man_MANS = man/pith.1 man/pith-check.1 man/pith-cache.5 \
	man/pith-config.5 man/pith-protocol.7

bashdir = $(datadir)/bash-completion/completions
fishdir = $(datadir)/fish/vendor_completions.d
dist_bash_DATA = src/completion/pith.bash
dist_fish_DATA = src/completion/pith.fish
dist_zsh_DATA = src/completion/_pith

# Objects are made again when the version or a flag changes, and only then.
.flags: Makefile
	@echo $(COMPILE) $(LDFLAGS) | cmp -s - $@ || echo $(COMPILE) $(LDFLAGS) >$@
$(pith_OBJECTS) $(tests_unit_unit_OBJECTS): .flags

# make check [PYTEST_FLAGS='-k mirror'] [PITH_TEST_SAMPLES=DIR]

unit_sources = \
	tests/unit/forge.c tests/unit/main.c tests/unit/test_address.c \
	tests/unit/test_alias.c tests/unit/test_arxiv.c tests/unit/test_base.c \
	tests/unit/test_bibtex_insert.c tests/unit/test_cache.c \
	tests/unit/test_canon.c tests/unit/test_catalog.c \
	tests/unit/test_cite.c tests/unit/test_compare.c \
	tests/unit/test_config.c tests/unit/test_coverage.c \
	tests/unit/test_db.c tests/unit/test_host.c tests/unit/test_identify.c \
	tests/unit/test_index.c tests/unit/test_index_changes.c \
	tests/unit/test_json_writer.c tests/unit/test_judge.c \
	tests/unit/test_names.c tests/unit/test_packfile.c \
	tests/unit/test_reader.c tests/unit/test_reader_biblio.c \
	tests/unit/test_reader_prose.c tests/unit/test_reader_table.c \
	tests/unit/test_search.c tests/unit/test_snapshot_load.c \
	tests/unit/test_splitter.c tests/unit/test_transfer.c \
	tests/unit/test_verify.c tests/unit/unit.c

unit_headers = \
	tests/unit/forge.h tests/unit/transcript.h tests/unit/unit.h

unit_cppflags = $(CMOCKA_CFLAGS) -DTEST_DATA='"$(abs_srcdir)/tests/data"'
objects = $(sources:.c=.$(OBJEXT))

if HAVE_CMOCKA
check_PROGRAMS = tests/unit/unit
endif
tests_unit_unit_SOURCES = $(unit_sources) $(unit_headers)
tests_unit_unit_CPPFLAGS = $(AM_CPPFLAGS) $(unit_cppflags)
# Optimised with the program, the tests draw false warnings: to the compiler, a
# failed assertion returns.
tests_unit_unit_CFLAGS = $(PITH_CFLAGS)
tests_unit_unit_LDFLAGS = $(LTO_FLAGS)
tests_unit_unit_LDADD = $(objects) $(LDADD) $(CMOCKA_LIBS)
tests_unit_unit_DEPENDENCIES = $(objects)

check-local: pith$(EXEEXT) $(check_PROGRAMS)
	@PITH='$(abs_builddir)/pith$(EXEEXT)' PITH_SANITIZED='$(SANITIZED)' \
	    PYTHON='$(PYTHON)' $(SHELL) $(srcdir)/tests/run \
	    '$(check_PROGRAMS)' $(PYTEST_FLAGS)

demo: pith$(EXEEXT)
	@$(PYTHON) -B $(srcdir)/tests/demo.py ./pith$(EXEEXT)

# make bench [BENCH_FLAGS='--only import,fetch']

EXTRA_PROGRAMS = tests/bench/floor
tests_bench_floor_SOURCES = tests/bench/floor.c
tests_bench_floor_LDADD = $(SODIUM_LIBS)

bench: pith$(EXEEXT) tests/bench/floor$(EXEEXT)
	PYTHONDONTWRITEBYTECODE=1 $(PYTHON) $(srcdir)/tests/bench/run.py \
	    ./pith$(EXEEXT) --floor tests/bench/floor$(EXEEXT) $(BENCH_FLAGS)

# make fuzz [FUZZ_SECONDS=60 | FUZZ_RUNS=5000]

FUZZ_CC = clang
FUZZ_CFLAGS = -std=c11 -pthread -g -O1 -fsanitize=fuzzer,address,undefined \
	-fno-sanitize-recover=all
FUZZ_SECONDS = 60

fuzz_sources = \
	tests/fuzz/fuzz_alias.c tests/fuzz/fuzz_arxiv.c \
	tests/fuzz/fuzz_catalog.c tests/fuzz/fuzz_cite.c \
	tests/fuzz/fuzz_config.c tests/fuzz/fuzz_document.c \
	tests/fuzz/fuzz_pack.c tests/fuzz/fuzz_prose.c \
	tests/fuzz/fuzz_reader.c tests/fuzz/fuzz_search.c \
	tests/fuzz/fuzz_stored.c

# The targets make their documents as the unit tests do.
fuzz_headers = tests/fuzz/fuzz.h tests/unit/forge.h
fuzz_objects = $(sources:.c=.fo) tests/unit/forge.fo
fuzzers = $(fuzz_sources:.c=.fuzz)

SUFFIXES = .fo .fuzz
.c.fo:
	@$(MKDIR_P) $(@D)
	$(AM_V_CC)$(FUZZ_CC) $(DEFS) $(AM_CPPFLAGS) $(CPPFLAGS) $(FUZZ_CFLAGS) \
	    -c -o $@ $<
.fo.fuzz:
	$(AM_V_CCLD)$(FUZZ_CC) $(FUZZ_CFLAGS) $(LDFLAGS) -o $@ $< \
	    $(fuzz_objects) $(LDADD) $(LIBS)
$(fuzz_objects) $(fuzz_sources:.c=.fo): $(headers) $(fuzz_headers)
$(fuzzers): $(fuzz_objects)

fuzz: $(fuzzers)
	@FUZZ_SECONDS='$(FUZZ_SECONDS)' FUZZ_RUNS='$(FUZZ_RUNS)' \
	    $(SHELL) $(srcdir)/tests/run-fuzz $(fuzzers)

# make -k lint

c_files = src/cli/main.c $(sources) $(unit_sources) $(fuzz_sources) \
	$(tests_bench_floor_SOURCES)
h_files = $(headers) $(unit_headers) tests/fuzz/fuzz.h
scripts = bootstrap .ci/run tests/run tests/run-fuzz
linters = lint-lists lint-layers lint-format lint-shell lint-flake8 lint-mypy lint-man \
	lint-tidy

lint: $(linters)

# A file that is in no list would be neither shipped nor tested.
lint-lists:
	@cd $(srcdir) && ! { \
	    find src tests -name '*.[ch]' | grep -Fvx "$$(printf '%s\n' \
		$(c_files) $(h_files))" | sed 's/$$/: not in Makefile.am/'; \
	    for suite in $$(sed -n 's/^SUITE(\([^,]*\),.*/\1/p' $(unit_sources)); do \
		grep -q "X($$suite)" tests/unit/main.c || \
		    echo "suite $$suite: not in tests/unit/main.c"; \
	    done; } | grep .

# The README lists the folders; each includes only those below it there.
lint-layers:
	@cd $(srcdir) && above= && ! for dir in $$(sed -n \
	    '/^Each folder of src/,/^A request/s/^    \([a-z]*\) .*/\1/p' README); do \
		grep -nE "^#include \"($${above}none)/" src/$$dir/*.[ch]; \
		above="$$dir|$$above"; \
	done | grep .

lint-format:
	$(AM_V_GEN)cd $(srcdir) && \
	    clang-format --dry-run --Werror $(c_files) $(h_files)

# The analyser's default budget for a function takes three times as long.
lint-tidy:
	$(AM_V_GEN)printf '$(srcdir)/%s\n' $(c_files) | \
	    xargs -P "$$(getconf _NPROCESSORS_ONLN)" -I FILE \
	    clang-tidy --quiet FILE -- -std=c11 -fno-caret-diagnostics \
	    -Xclang -analyzer-config -Xclang max-nodes=60000 \
	    $(DEFS) $(AM_CPPFLAGS) $(CPPFLAGS) $(unit_cppflags)

lint-shell:
	$(AM_V_GEN)cd $(srcdir) && shellcheck $(scripts) && \
	    shellcheck --shell=bash $(dist_bash_DATA)

lint-flake8:
	$(AM_V_GEN)cd $(srcdir) && $(PYTHON) -B -m flake8 tests

lint-mypy:
	$(AM_V_GEN)cd $(srcdir) && $(PYTHON) -B -m mypy --strict \
	    --cache-dir='$(abs_builddir)/.mypy_cache' \
	    tests/support tests/bench tests/demo.py

lint-man:
	$(AM_V_GEN)cd $(srcdir) && mandoc -Tlint -Wwarning $(dist_man_MANS)

# Shipping and cleaning

EXTRA_DIST = $(scripts) $(fuzz_sources) .clang-format .clang-tidy .flake8 \
	tests/bench tests/data tests/demo.py tests/e2e tests/fuzz/fuzz.h \
	tests/fuzz/seeds tests/support

# Folders are shipped whole, so take out what running and building left in them.
dist-hook:
	chmod -R u+w $(distdir)/tests
	find $(distdir)/tests \( -name '.*' -o -name __pycache__ -o -name floor \
	    -o -name '*.$(OBJEXT)' \) -prune -exec rm -rf {} +

CLEANFILES = .flags $(EXTRA_PROGRAMS) $(fuzzers) $(fuzz_objects) \
	$(fuzz_sources:.c=.fo)

distclean-local:
	rm -rf .fuzz .mypy_cache

.PHONY: bench demo fuzz lint $(linters)
