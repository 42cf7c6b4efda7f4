from memstudio.cli import main

# Long jobs run in spawned processes, which import this module again.
if __name__ == "__main__":
    main()
