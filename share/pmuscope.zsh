#compdef pmuscope
# SPDX-License-Identifier: GPL-2.0-only
# Completion for zsh. The tool itself knows its commands, options and events.

local -a answer choices
answer=("${(@f)$(${~words[1]} --complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")

case $answer[1] in
files) compset -P '--*='; _files ;;
folders) compset -P '--*='; _files -/ ;;
pids) compset -P '*[=,]'; _pids ;;
command*)
	shift ${answer[1]#* } words
	(( CURRENT -= ${answer[1]#* } ))
	_normal
	;;
words)
	compset -P '*[=,]'
	choices=("${(@)${(@)${(@)answer[2,-1]//:/\\:}%$'\t'}/$'\t'/:}")
	_describe pmuscope choices -M 'm:{A-Z}={a-z}'
	;;
esac
