# Completion of pith(1) for bash 4 and later.  pith itself says what to offer.
# This does not need the bash-completion package.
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

_pith() {
	local words kind offer flag=

	COMPREPLY=()
	_pith_split
	# Bash replaces only what follows the "=" of --flag=value.
	if [[ ${words[${#words[@]} - 1]} =~ ^--[^=]*= && $COMP_WORDBREAKS == *=* ]]; then
		flag=${BASH_REMATCH[0]}
	fi
	{
		read -r kind
		while IFS=$'\t' read -r offer _; do
			COMPREPLY+=("${offer#"$flag"}")
		done
	} < <("${words[0]/#\~/$HOME}" --complete "${words[@]:1}" 2>/dev/null)
	case $kind in
	files) compopt -o default ;;
	folders) compopt -o dirnames ;;
	items) compopt -o nospace ;;
	esac
}

complete -F _pith pith
