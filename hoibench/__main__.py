from hoibench.cli import main

main()
