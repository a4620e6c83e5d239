"""Our own link: anyone who has it can work, and the project pays them itself."""
