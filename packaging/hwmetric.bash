# Completion for hwmetric. Options come from --help, and names from this machine's tables.
# shellcheck shell=bash

_hwmetric() {
	local program=$1 word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
	local command=${COMP_WORDS[1]} before='' choices=''

	if ((COMP_CWORD == 1)); then
		choices='stat profile top list explain report compare doctor test --help --version'
	elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]]; then
		[[ $previous == -- ]] && mapfile -t COMPREPLY < <(compgen -c -- "$word")
		return
	elif [[ $word == -* ]]; then
		choices=$("$program" "$command" --help 2>/dev/null | grep -oE '^ +(-., )?--[a-z-]+' | grep -oE -- '--.*')
	elif [[ $previous == -M || $previous == --metrics || $command == explain ]]; then
		choices=$("$program" list --raw-dump metric metricgroup 2>/dev/null)
	elif [[ $previous == -e || $previous == --event ]]; then
		choices=$("$program" list --raw-dump hw cache sw pmu 2>/dev/null)
	elif [[ $previous == --by ]]; then
		choices='function line file module thread process'
	elif [[ $command == list ]]; then
		choices='hw cache sw tool pmu tracepoint metric metricgroup'
	fi
	[[ $word == *,* ]] && before=${word%,*},
	# Names come from tables that anyone may have written, so the shell must not expand them.
	local choice names
	read -rd '' -a names <<<"$choices"
	COMPREPLY=()
	for choice in "${names[@]}"; do
		[[ $before$choice == "$word"* ]] && COMPREPLY+=("$before$choice")
	done
}

complete -o default -F _hwmetric hwmetric
