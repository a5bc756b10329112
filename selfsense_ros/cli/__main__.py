from selfsense_ros.cli.main import main

main()
