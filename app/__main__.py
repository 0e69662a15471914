from recflect.cli import main

main()
