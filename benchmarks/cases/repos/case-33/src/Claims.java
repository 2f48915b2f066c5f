@WithSpan
@Transactional
public void decide(Claim claim, Decision decision, Handler handler) {
    claims.save(claim.with(decision));
    auditTable.append(claim.id(), decision, handler.id());
}
