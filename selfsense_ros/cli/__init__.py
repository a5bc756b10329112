"""The `selfsense` command. Each subcommand is a module that exposes `command`."""
