- path: /assets/*
  cache: 1y
- path: /products/*
  cache: none
