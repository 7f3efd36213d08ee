# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Completion for bash. The tool itself knows its commands, options and events.

_pmuscope() {
	# shellcheck disable=SC2034 # bash-completion sets and reads these
	local cur prev words cword answer before

	_init_completion -n =: || return
	mapfile -t answer < <("${words[0]/#\~\//$HOME/}" --complete "${words[@]:1:cword}" 2>/dev/null)
	# Bash replaces only what follows an equals sign.
	[[ ${answer[0]-} == command* ]] || cur=${cur#--*=}
	before=${cur%"${cur##*[=,]}"}
	case ${answer[0]-} in
	files) _filedir ;;
	folders) _filedir -d ;;
	pids) mapfile -t COMPREPLY < <(compgen -P "$before" -W "$(_pids)" -- "${cur#"$before"}") ;;
	command*)
		COMP_WORDS=("${words[@]}") COMP_CWORD=$cword
		_command_offset "${answer[0]#* }"
		;;
	words)
		answer=("${answer[@]:1}")
		answer=("${answer[@]%%$'\t'*}")
		COMPREPLY=("${answer[@]/#/"${before##*[=:]}"}")
		;;
	esac
}

complete -F _pmuscope pmuscope
