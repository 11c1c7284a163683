# Completion for bash. The program knows the words.
_krylane() {
  local line=${COMP_LINE:0:COMP_POINT} split words word
  COMPREPLY=()
  split=$(xargs printf '%s\n' <<<"$line" 2>/dev/null) || return 0 # an open quote holds a file's name
  mapfile -t words <<<"$split"
  [[ $line == *[[:space:]] ]] && words+=("")
  while IFS= read -r word; do
    # bash replaces only what follows the =.
    [[ $COMP_WORDBREAKS == *=* && ${words[-1]} == *=* ]] && word=${word#*=}
    COMPREPLY+=("$word")
  done < <("${words[0]/#\~/$HOME}" complete -- "${words[@]:1}" 2>/dev/null)
  [[ ${COMPREPLY[0]-} == *= ]] && compopt -o nospace 2>/dev/null
  return 0
}
complete -o default -F _krylane krylane
