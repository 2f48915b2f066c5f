pub fn client() -> reqwest::Result<reqwest::Client> {
    reqwest::Client::builder()
        .use_native_tls()
        .https_only(true)
        .timeout(std::time::Duration::from_secs(20))
        .build()
}
