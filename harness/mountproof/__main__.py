from mountproof.cli import main

main()
