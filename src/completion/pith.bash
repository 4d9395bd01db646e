# Completion of pith(1) for bash 4 and later.  It does not need the
# bash-completion package.
# shellcheck shell=bash

# Sets "words" to the words up to the cursor.  Bash cuts --flag=value and URLs
# at "=" and ":", so pieces with no blank between them are joined again.
_pith_split() {
	local line=${COMP_LINE:0:COMP_POINT} piece blank

	words=()
	for piece in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
		blank=${line%%[![:space:]]*}
		line=${line:${#blank}}
		piece=${line:0:${#piece}}
		line=${line:${#piece}}
		if [[ -n $blank || ${#words[@]} -eq 0 ]]; then
			words+=("$piece")
		else
			words[${#words[@]} - 1]+=$piece
		fi
	done
}

# Offers those of the arguments that start with "current".
_pith_offer() {
	local word

	for word; do
		if [[ $word == "$current"* ]]; then
			COMPREPLY+=("$word")
		fi
	done
}

_pith_offer_fields() {
	local fields=(input file line status alias pith_number canonical_sha256
		arxiv version doi title authors primary_cat submitted_at license
		built_at verified matched_by checked_at stale
		latest_known_version origin error candidates computed_number
		cross_cats integrity corrections bundle_sha256 change via
		suggestions publisher_dois journal_ref withdrawn)
	local chosen=${current%"${current##*,}"}

	compopt -o nospace
	_pith_offer "${fields[@]/#/$chosen}"
}

_pith_takes_value() {
	case $1 in
	--arxiv | --arxiv-delay | --arxiv-search | --base-url | --cacert | \
		--cache | --column | --config | --encoding | --failed | \
		--field | --format | --from | --hints | --jobs | -j | --limit | \
		--max-age | --mirror | --openalex | --rate | --registry | \
		--retries | --semantic-scholar | --set | --timeout | \
		--trust-key) return 0 ;;
	*) return 1 ;;
	esac
}

_pith_offer_values() {
	case $1 in
	--arxiv | --arxiv-search | --openalex | --registry | --semantic-scholar)
		_pith_offer off
		;;
	--cacert | --config | --failed) compopt -o default ;;
	--cache) compopt -o dirnames ;;
	--field) _pith_offer_fields ;;
	--format) _pith_offer bibtex biblatex csl-json ris latex ;;
	--hints) _pith_offer public any off ;;
	esac
}

_pith_offer_flags() {
	local resolving=(--refresh --max-age --encoding)

	case $1 in
	check) _pith_offer "${resolving[@]}" --column --strict --problems --fix ;;
	cite) _pith_offer "${resolving[@]}" --title --column --format --keep-keys ;;
	export) _pith_offer --packs --base-url ;;
	fetch) _pith_offer "${resolving[@]}" --title --all --failed --column ;;
	index) _pith_offer --harvest --set --from --clear ;;
	pack) _pith_offer --column --encoding ;;
	resolve) _pith_offer "${resolving[@]}" --title --field ;;
	search) _pith_offer --limit --substring ;;
	show) _pith_offer "${resolving[@]}" --title --bundle --state ;;
	sync) _pith_offer --refresh --index ;;
	esac
	_pith_offer --json --offline --cache --config --registry --mirror \
		--hints --arxiv --arxiv-delay --arxiv-search --openalex \
		--semantic-scholar --trust-key --cacert --timeout \
		--retries --rate --jobs --verbose --quiet --help --version
}

# Takes the command and the arguments that it has so far.
_pith_offer_arguments() {
	case $#:${1-} in
	0: | 1:help)
		_pith_offer resolve fetch show cite check search list verify \
			import pack export sync index cache keys doctor
		;;
	1:cache) _pith_offer path stats check rebuild remove ;;
	1:export) compopt -o dirnames ;;
	1:index | *:check | *:cite | *:fetch | *:import | *:pack | *:verify)
		compopt -o default
		;;
	esac
}

_pith() {
	local words current word flag='' ended='' operands=()

	COMPREPLY=()
	_pith_split
	current=${words[${#words[@]} - 1]}
	for word in "${words[@]:1:${#words[@]}-2}"; do
		if [[ -n $flag ]]; then
			flag=
		elif [[ -n $ended || $word != -?* ]]; then
			operands+=("$word")
		elif [[ $word == -- ]]; then
			ended=yes
		elif _pith_takes_value "$word"; then
			flag=$word
		fi
	done
	if [[ -n $flag ]]; then
		_pith_offer_values "$flag"
	elif [[ -n $ended || $current != -* ]]; then
		_pith_offer_arguments "${operands[@]}"
	elif [[ $current == *=* ]]; then
		flag=${current%%=*} current=${current#*=}
		_pith_offer_values "$flag"
		if [[ $COMP_WORDBREAKS != *=* ]]; then
			COMPREPLY=("${COMPREPLY[@]/#/$flag=}")
		fi
	else
		_pith_offer_flags "${operands[0]-}"
	fi
}

complete -F _pith pith
