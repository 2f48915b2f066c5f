servers :: UTCTime -> [Exam] -> Int
servers now exams = 4 + sum [candidates e `div` 400 + 1 | e <- exams, active e]
  where
    active e = addUTCTime (-1800) (start e) <= now && now <= addUTCTime 900 (end e)
