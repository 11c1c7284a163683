# Completion for bash, and for zsh after `autoload -U bashcompinit && bashcompinit`. The program knows the words.
_krylane() {
  local line=${COMP_LINE:0:COMP_POINT} words word
  words=()
  while IFS= read -r word; do words+=("$word"); done < <(xargs printf '%s\n' <<<"$line" 2>/dev/null)
  [[ $line == *[[:space:]] ]] && words+=("")
  COMPREPLY=()
  while IFS= read -r word; do
    # bash replaces only what follows the =.
    [[ -n ${BASH_VERSION-} && $COMP_WORDBREAKS == *=* && ${words[-1]} == *=* ]] && word=${word#*=}
    COMPREPLY+=("$word")
  done < <(krylane complete -- "${words[@]:1}" 2>/dev/null)
  [[ -n ${BASH_VERSION-} && ${COMPREPLY[0]-} == *= ]] && compopt -o nospace 2>/dev/null
  return 0
}
complete -o default -F _krylane krylane
