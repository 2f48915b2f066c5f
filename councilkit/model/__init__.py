"""Plain typed data, a file for each subject. Request -> Brief -> Plan -> call results -> Record."""
