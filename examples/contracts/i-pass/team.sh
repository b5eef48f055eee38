# Scripted agents: the day one hands over note.md, and the night one asks only if it has nothing to do.
note=$(fumble tap --edge day:night <note.md) || exit
case $note in
*'Action list'*) echo "Taking over." ;;
*) echo "What needs to be done?" ;;
esac
