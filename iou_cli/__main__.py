from iou_cli.cli.main import main

main()
