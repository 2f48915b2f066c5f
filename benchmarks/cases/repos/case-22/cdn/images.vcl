sub vcl_backend_response {
    if (bereq.url ~ "^/thumbs/") {
        set beresp.http.Vary = "Accept";
        set beresp.ttl = 30d;
    }
}
