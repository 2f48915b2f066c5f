(ns library.sms)

(defn send! [config to text]
  (case (:provider config)
    :corvid (corvid/send! to text)
    :pipit (pipit/send! to text)))
