test:
  image: php:8.3
  services: [mysql:8]  # started afresh for each runner
  script: vendor/bin/phpunit
release:
  only: [tags]
  resource_group: encoder
  script: bin/encode && bin/publish
