"""The benchmark; run.py is its entry, and README has its method and figures.

workload   made-up bundles and snapshots, generated once
corpus     made-up titles and authors, spread as unevenly as real ones
rival      the Python script that pith is compared with
harness    running and timing a command
report     the table of results
records    the measurements of the cache and of fetching
removal    of cache remove
indexing   of the index and of search
citations  of finding papers by title
mirroring  of packs, export and sync
baseline   of this build beside another
floor.c    the cost of the signatures alone
"""
