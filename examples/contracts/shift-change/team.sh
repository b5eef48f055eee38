# Scripted agents: the outgoing one hands over note.md, and the incoming one asks only if it has nothing to do.
note=$(fumble tap --edge outgoing:incoming <note.md) || exit
case $note in
*'# Next step'*) echo "Taking over." ;;
*) echo "What should I do next?" ;;
esac
