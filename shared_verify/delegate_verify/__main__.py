from delegate_verify.cli import main

raise SystemExit(main())
