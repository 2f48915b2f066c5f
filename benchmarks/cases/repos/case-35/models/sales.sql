SELECT store_id, sold_on, sum(amount) AS takings
FROM raw.till_lines
WHERE sold_on >= current_date - interval '3 years'
GROUP BY store_id, sold_on
