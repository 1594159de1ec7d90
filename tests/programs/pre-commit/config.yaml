repos:
  - repo: local
    hooks:
      - { id: exists, name: files exist, entry: ls, language: system }
      - { id: no-todo, name: no TODO left, entry: "sh -c '! grep -Hn TODO notes.txt'", language: system }
