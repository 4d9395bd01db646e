# Completion of pith(1) for fish.

# Whether the words before the cursor, without the flags and their values, fit
# a regular expression.  Each word is followed by one space.
function __pith_at --argument-names pattern
    set -l valued --arxiv --arxiv-delay --arxiv-search --base-url --cacert \
        --cache --column --config --encoding --failed --field --format --from \
        --hints --jobs -j --limit --max-age --mirror --openalex --rate \
        --registry --retries --semantic-scholar --set --timeout --trust-key
    set -l operands ''
    set -l is_value false
    for word in (commandline -opc)[2..]
        if $is_value
            set is_value false
        else if contains -- $word $valued
            set is_value true
        else if not string match -qr -- '^-.' $word
            set operands "$operands"(string replace -a -- ' ' _ $word)' '
        end
    end
    string match -qr -- "^$pattern\$" $operands
end

# Adds a completion that applies where __pith_at says so.
function __pith_complete --argument-names pattern
    complete -c pith -n "__pith_at '$pattern'" $argv[2..]
end

function __pith_fields
    set -l chosen (commandline -ct | string replace -r -- '^--field=' '' |
        string replace -r -- '[^,]*$' '')
    printf '%s\n' "$chosen"{input,file,line,status,alias,pith_number} \
        "$chosen"{canonical_sha256,arxiv,version,doi,title,authors} \
        "$chosen"{primary_cat,submitted_at,license,built_at,verified} \
        "$chosen"{matched_by,checked_at,stale,latest_known_version,origin} \
        "$chosen"{error,candidates,computed_number,cross_cats,integrity} \
        "$chosen"{corrections,bundle_sha256,change,via,suggestions} \
        "$chosen"{publisher_dois,journal_ref,withdrawn}
end

complete -c pith -f

set -l start '(help )?'
__pith_complete $start -a resolve -d 'Look a paper up; on a miss fetch, verify and cache it'
__pith_complete $start -a fetch -d 'Cache every paper in lists, tables and bibliographies'
__pith_complete $start -a show -d 'Print a record in full, with each check made on it'
__pith_complete $start -a cite -d 'Write citations'
__pith_complete $start -a check -d "Compare a bibliography with the signed records"
__pith_complete $start -a search -d 'Search the titles and authors in the cache and index'
__pith_complete $start -a list -d 'List the verified records in the cache'
__pith_complete $start -a verify -d 'Check signed documents, and store nothing'
__pith_complete $start -a import -d 'Verify and cache documents from files and folders'
__pith_complete $start -a pack -d 'Write the cache, or part of it, to one file'
__pith_complete $start -a export -d 'Write the cache, or part of it, as a static mirror'
__pith_complete $start -a sync -d "Take what is new from a mirror's packs"
__pith_complete $start -a index -d "Compute every paper's number from arXiv's metadata"
__pith_complete $start -a cache -d 'Look after the cache'
__pith_complete $start -a keys -d 'List the keys that are trusted'
__pith_complete $start -a doctor -d 'Try each source and route, and say what to change'

__pith_complete 'cache ' -a path -d 'Print where the cache is'
__pith_complete 'cache ' -a stats -d 'Count what it holds'
__pith_complete 'cache ' -a check -d 'Verify everything again'
__pith_complete 'cache ' -a rebuild -d 'Recover the records from a damaged file'
__pith_complete 'cache ' -a remove -d 'Drop records'

__pith_complete '(index |(check|cite|fetch|import|pack|verify) .*)' -F
__pith_complete 'export ' -a '(__fish_complete_directories)'

__pith_complete 'resolve .*' -l field -xa '(__pith_fields)' -d 'Print these fields'
set -l resolving 'resolve|fetch|show|cite|check'
__pith_complete "($resolving|sync) .*" -l refresh -d 'Ask the sources again'
__pith_complete "($resolving) .*" -l max-age -x -d 'Ask again if last confirmed longer ago'
__pith_complete "($resolving|pack) .*" -l encoding -x -d "The files' encoding"
__pith_complete '(resolve|fetch|show|cite) .*' -l title -d 'Read the arguments as titles'
__pith_complete 'fetch .*' -l all -d 'Take every paper in the cache'
__pith_complete 'fetch .*' -l failed -rF -d 'Write the inputs that failed to a file'
__pith_complete '(fetch|cite|check|pack) .*' -l column -x -d "Take a table's identifiers from this column"
__pith_complete 'show .*' -l bundle -d 'Print the stored document, unchanged'
__pith_complete 'show .*' -l state -d 'Print the merged state'
__pith_complete 'cite .*' -l format -xa 'bibtex biblatex csl-json ris latex' -d 'The form of the citations'
__pith_complete 'cite .*' -l keep-keys -d "Keep a bibliography's own keys"
__pith_complete 'check .*' -l strict -d 'Exit 1 if any entry has an error'
__pith_complete 'check .*' -l problems -d 'List only the entries that need action'
__pith_complete 'check .*' -l fix -d 'Add missing identifiers to a .bib file'
__pith_complete 'search .*' -l limit -x -d 'Print only the best few'
__pith_complete 'search .*' -l substring -d 'Match inside words too'
__pith_complete 'index .*' -l harvest -d "Read arXiv's OAI-PMH list, from where it stopped"
__pith_complete 'index .*' -l set -x -d 'Harvest only this set'
__pith_complete 'index .*' -l from -x -d 'Harvest only changes since YYYY-MM-DD'
__pith_complete 'index .*' -l clear -d 'Empty the index'
__pith_complete 'sync .*' -l index -d "Take the mirror's unsigned index too"
__pith_complete 'export .*' -l packs -d 'Write a few packs, not a tree'
__pith_complete 'export .*' -l base-url -x -d 'Where the mirror will be served'

complete -c pith -l json -d 'Print one JSON object for each input'
complete -c pith -l offline -d 'Open no socket'
complete -c pith -l cache -xa '(__fish_complete_directories)' -d 'The cache folder'
complete -c pith -l config -rF -d 'The settings file'
complete -c pith -l registry -xa off -d 'The registry'
complete -c pith -l mirror -x -d 'Ask this mirror first'
complete -c pith -l hints -xa 'public any off' -d 'Which signed mirror hints to follow'
complete -c pith -l arxiv -xa off -d "arXiv's OAI-PMH endpoint"
complete -c pith -l arxiv-delay -x -d 'The pause between requests to arXiv'
complete -c pith -l arxiv-search -xa off -d "arXiv's search, for titles"
complete -c pith -l openalex -xa off -d 'OpenAlex, for DOIs'
complete -c pith -l semantic-scholar -xa off -d 'Semantic Scholar, for DOIs and titles'
complete -c pith -l trust-key -x -d 'Trust this key as well as the pinned one'
complete -c pith -l cacert -rF -d 'Trust these certificate authorities'
complete -c pith -l timeout -x -d 'The time allowed for one request'
complete -c pith -l retries -x -d 'Further tries after a transient failure'
complete -c pith -l rate -x -d 'Requests a second to the registry'
complete -c pith -s j -l jobs -x -d 'Requests in flight'
complete -c pith -s v -l verbose -d 'Trace requests'
complete -c pith -s q -l quiet -d 'No progress, totals or notes'
complete -c pith -s h -l help -d 'Describe a command'
complete -c pith -s V -l version -d 'Print the version'
