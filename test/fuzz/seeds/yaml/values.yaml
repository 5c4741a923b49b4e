base: &a
  count: 0x1f
  ratio: +.5
  tags: &b [one, "two", 3, ~]
merged:
  <<: *a
  more: [*b, *b]
several:
  <<: [*a, {flag: true}]
text: |
  two
  lines
tagged: !!str 12
---
- second
