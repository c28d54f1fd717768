use crate::process::{Port, Scratch, run, unprivileged};

/// A private authority, and a certificate from it for 127.0.0.1 that servers and clients share.
pub struct Certificates(Scratch);

impl Certificates {
    pub fn create() -> Self {
        Self::naming("IP:127.0.0.1")
    }

    /// With another subject, such as `DNS:localhost`.
    pub fn naming(subject: &str) -> Self {
        let directory = Scratch::new("tls");
        // An empty configuration, since the system's adds extensions that vary.
        let configuration = directory.write("openssl.cnf", "[req]\ndistinguished_name=dn\n[dn]\n");
        for options in [
            "-subj /CN=authority -keyout ca.key -out ca.pem -addext basicConstraints=CA:TRUE",
            &format!(
                "-subj /CN=redis -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key \
             -addext subjectAltName={subject}"
            ),
        ] {
            run(unprivileged("openssl")
                .current_dir(directory.path())
                .args("req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256".split(' '))
                .args(options.split(' '))
                .arg("-config")
                .arg(&configuration));
        }
        Self(directory)
    }

    /// The path of `ca.pem`, `cert.pem` or `key.pem`.
    pub fn path(&self, name: &str) -> String {
        self.0.join(name).display().to_string()
    }

    pub(super) fn parameters(&self) -> String {
        let [ca, cert, key] = self.paths();
        format!("ca_file={ca}&cert_file={cert}&key_file={key}")
    }

    pub(super) fn settings(&self, port: &Port) -> String {
        let [ca, cert, key] = self.paths();
        format!(
            "port 0\ntls-port {port}\ntls-replication yes\ntls-cluster yes\n\
             tls-ca-cert-file {ca}\ntls-cert-file {cert}\ntls-key-file {key}"
        )
    }

    fn paths(&self) -> [String; 3] {
        ["ca.pem", "cert.pem", "key.pem"].map(|name| self.path(name))
    }
}
