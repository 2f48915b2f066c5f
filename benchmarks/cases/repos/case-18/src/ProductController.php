<?php
class ProductController {
    public function show(Request $request, Product $product) {
        $account = $request->user()?->tradeAccount;
        $price = $account ? $account->agreedPrice($product) : $product->listPrice;
        return view('product', compact('product', 'price'));
    }
}
