<phpunit bootstrap="tests/bootstrap.php" executionOrder="random" failOnRisky="true">
  <testsuites>
    <testsuite name="all"><directory>tests</directory></testsuite>
  </testsuites>
</phpunit>
