# A person or a script acts as the agent, and pulls its mail with `fleet mail inbox`.
title: A shell
command: ["{shell}"]
