# Completion of pith(1) for fish.  pith itself says what to offer.

function __pith_offers
    set -l words (commandline -opc)
    set -l word (commandline -ct | string unescape)
    set -l pith (string replace -r -- '^~' $HOME $words[1])
    type -q -- $pith; or return
    set -l lines ($pith --complete $words[2..] "$word")
    set -l flag (string match -r -- '^--[^=]*=' "$word")
    set -l path (string replace -r -- '^--[^=]*=' '' "$word")

    switch "$lines[1]"
        case files
            string join -- \n "$flag"(__fish_complete_path "$path")
        case folders
            string join -- \n "$flag"(__fish_complete_directories "$path")
        case '*'
            string join -- \n $lines[2..]
    end
end

complete -c pith -f -a '(__pith_offers)'
