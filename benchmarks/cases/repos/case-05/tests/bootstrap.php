<?php
require __DIR__ . '/../vendor/autoload.php';

Database::migrateFresh(getenv('DB_HOST') ?: 'mysql');
Payments::useFake();
Clock::freeze();
